package dev.lockstep.internal.monitor;

import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.WebUIPage;
import scala.Function0;
import scala.xml.Node;
import scala.xml.Unparsed;

/** The tab in Spark's UI. Spark 3.5 has {@code javax}'s servlets, and Spark 4 {@code jakarta}'s. */
final class Tab extends SparkUITab {
  private Tab(SparkUI ui) {
    super(ui, "lockstep");
  }

  static void attach(SparkUI ui, History history) {
    Tab tab = new Tab(ui);
    tab.attachPage(
        new WebUIPage("") {
          @Override
          public scala.collection.immutable.Seq<Node> render(
              javax.servlet.http.HttpServletRequest request) {
            return tab.frame(request, history);
          }

          @SuppressWarnings({"UnusedMethod", "EffectivelyPrivate"}) // Spark 4 calls it.
          public scala.collection.immutable.Seq<Node> render(
              jakarta.servlet.http.HttpServletRequest request) {
            return tab.frame(request, history);
          }
        });
    ui.attachTab(tab);
  }

  /** Each Spark has other optional parameters here, which take their defaults. */
  @SuppressWarnings("unchecked") // Spark's pages are sequences of nodes.
  private scala.collection.immutable.Seq<Node> frame(Object request, History history) {
    Node content = new Unparsed(Page.of(history));
    Function0<Node> body = () -> content;
    List<Object> arguments = new ArrayList<>(List.of(request, "Lockstep", body, this));
    Object utils = org.apache.spark.ui.UIUtils$.MODULE$;
    Set<String> methods =
        Arrays.stream(utils.getClass().getMethods())
            .map(Method::getName)
            .collect(Collectors.toSet());
    while (methods.contains(nextDefault(arguments))) {
      arguments.add(ScalaBridge.call(utils, nextDefault(arguments)));
    }
    return (scala.collection.immutable.Seq<Node>)
        ScalaBridge.call(utils, "headerSparkPage", arguments.toArray());
  }

  private static String nextDefault(List<Object> arguments) {
    return "headerSparkPage$default$" + (arguments.size() + 1);
  }
}
