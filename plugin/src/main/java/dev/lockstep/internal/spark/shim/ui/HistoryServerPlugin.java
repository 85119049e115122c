package dev.lockstep.internal.spark.shim.ui;

import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.AppStatusStore;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.util.kvstore.KVIndex;
import org.apache.spark.util.kvstore.KVStore;

/** Gives the history server a tab for each application whose log has a {@link SnapshotEvent}. */
public abstract class HistoryServerPlugin implements AppHistoryServerPlugin {
  private static final String KEY = "last";

  /** The last event, in the application's store, which the server may keep on its disk. */
  public record Stored(String json) {
    @KVIndex
    public String key() {
      return KEY;
    }
  }

  /** Returns the tab's HTML for an event's content. */
  protected abstract String render(String json);

  /** Scala 2.13 needs this return type, and for 2.12 the compiler adds a bridge. */
  @Override
  public scala.collection.immutable.Seq<SparkListener> createListeners(
      SparkConf conf, ElementTrackingStore store) {
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            if (event instanceof SnapshotEvent snapshot) {
              store.write(new Stored(snapshot.json()));
            }
          }
        };
    return ScalaBridge.listOf(List.of(listener));
  }

  @Override
  public void setupUI(SparkUI ui) {
    AppStatusStore status = ui.store();
    scala.Option<Stored> last = status.asOption(() -> read(status.store()));
    if (last.isDefined()) {
      Tab.attach(ui, () -> render(last.get().json()));
    }
  }

  private static Stored read(KVStore store) {
    try {
      return store.read(Stored.class, KEY);
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(
          "Cannot read Lockstep's tab from the history server's store.", e);
    }
  }
}
