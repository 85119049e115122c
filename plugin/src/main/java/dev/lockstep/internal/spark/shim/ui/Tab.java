package dev.lockstep.internal.spark.shim.ui;

import dev.lockstep.internal.spark.shim.SparkMethod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils$;
import org.apache.spark.ui.WebUIPage;
import scala.Function0;
import scala.xml.Node;
import scala.xml.Unparsed;

/** The tab in Spark's UI. Spark 3.5 has {@code javax}'s servlets, and Spark 4 {@code jakarta}'s. */
public final class Tab extends SparkUITab {
  private static final String FRAME = "headerSparkPage";

  /** The parameters that every Spark's page frame has. Each has other optional ones behind them. */
  private static final int REQUIRED = 4;

  private static final List<SparkMethod> DEFAULTS =
      IntStream.iterate(REQUIRED + 1, place -> place + 1)
          .mapToObj(place -> new SparkMethod(UIUtils$.class, FRAME + "$default$" + place))
          .takeWhile(SparkMethod::getAsBoolean)
          .toList();
  private static final SparkMethod HEADER_SPARK_PAGE =
      new SparkMethod(
          UIUtils$.class,
          FRAME,
          Collections.nCopies(REQUIRED + DEFAULTS.size(), Object.class).toArray(Class<?>[]::new));

  private Tab(SparkUI ui) {
    super(ui, "lockstep");
  }

  /** Adds the tab, if the application has a UI. */
  public static void attach(SparkContext context, Supplier<String> html) {
    if (context.ui().isDefined()) {
      attach(context.ui().get(), html);
    }
  }

  static void attach(SparkUI ui, Supplier<String> html) {
    Tab tab = new Tab(ui);
    tab.attachPage(
        new WebUIPage("") {
          @Override
          public scala.collection.immutable.Seq<Node> render(
              javax.servlet.http.HttpServletRequest request) {
            return tab.frame(request, html.get());
          }

          @SuppressWarnings({"UnusedMethod", "EffectivelyPrivate"}) // Spark 4 calls it.
          public scala.collection.immutable.Seq<Node> render(
              jakarta.servlet.http.HttpServletRequest request) {
            return tab.frame(request, html.get());
          }
        });
    ui.attachTab(tab);
  }

  @SuppressWarnings("unchecked") // Spark's pages are sequences of nodes.
  private scala.collection.immutable.Seq<Node> frame(Object request, String html) {
    Function0<Node> body = () -> new Unparsed(html);
    List<Object> arguments = new ArrayList<>(List.of(request, "Lockstep", body, this));
    DEFAULTS.forEach(optional -> arguments.add(optional.call(UIUtils$.MODULE$)));
    return (scala.collection.immutable.Seq<Node>)
        HEADER_SPARK_PAGE.call(UIUtils$.MODULE$, arguments.toArray());
  }
}
