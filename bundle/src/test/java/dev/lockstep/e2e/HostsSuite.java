package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.ml.GBTRegressor;
import dev.lockstep.ml.LinearRegression;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Fits on the three hosts of {@link HostsIT}. */
class HostsSuite {
  /** Shell commands that make the second host drop all packets from the third, and undo that. */
  static final String CUT = "spark.test.cut";

  static final String MEND = "spark.test.mend";

  @Test
  void aFitOnThreeHostsIsMllibs() {
    assertThat(App.job(3).run((comm, rows) -> InetAddress.getLocalHost().getHostName()))
        .containsExactly("a", "b", "c");
    Dataset<Row> data = Frames.of(RandomRows.of(1, 300, 5, 0, RandomRows.Form.DENSE), 3);
    Stock.assertClose(
        new LinearRegression().fit(data).coefficients().toArray(),
        new org.apache.spark.ml.regression.LinearRegression().fit(data).coefficients().toArray(),
        1e-9);
  }

  @Test
  void bothEndsOfALinkThatIsCutInMidFitAreNamedBeforeAnyRankTimesOut() throws Exception {
    // Histograms of this size go round a ring, so rank 0 also waits, though its links work.
    Dataset<Row> data = Frames.of(RandomRows.of(2, 600, 60, 0, RandomRows.Form.DENSE), 3).cache();
    GBTRegressor trees =
        new GBTRegressor().setMaxBins(128).setMaxDepth(2).setOption("timeout", "12s");
    assertThat(trees.setMaxIter(2).fit(data).getNumTrees()).isEqualTo(2);
    CompletableFuture<?> endless =
        CompletableFuture.supplyAsync(() -> trees.setMaxIter(1_000_000).fit(data));
    Thread.sleep(3000);
    shell(CUT);
    try {
      assertThatThrownBy(endless::join)
          .hasCauseInstanceOf(LockstepTimeoutException.class)
          .hasMessageMatching(
              "(?s).*Rank ([12]) \\([^)]*\\) cannot reach Rank (?!\\1)[12] \\([^)]*\\): no"
                  + " packet.*");
    } finally {
      shell(MEND);
    }
    assertThat(trees.setMaxIter(2).fit(data).getNumTrees()).isEqualTo(2);
    data.unpersist();
  }

  private static void shell(String key) throws Exception {
    assertThat(
            new ProcessBuilder("sh", "-c", App.SPARK.getConf().get(key))
                .inheritIO()
                .start()
                .waitFor())
        .isZero();
  }
}
