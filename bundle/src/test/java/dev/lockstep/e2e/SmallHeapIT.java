package dev.lockstep.e2e;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Fits in local mode on a small heap, where an OutOfMemoryError would end the application. */
@Tag(Submission.FULL)
class SmallHeapIT {
  @Test
  void everyFitFitsOrIsRefused() throws Exception {
    CpuClusterIT.onCpus("4", "local[2]", 1)
        .withPlugin()
        .conf("spark.driver.memory", "256m")
        .conf("spark.testing.reservedMemory", "0") // Or Spark asks for 450 MiB.
        .conf("spark.driver.maxResultSize", "64m")
        .run(SmallHeapSuite.class);
  }
}
