package dev.lockstep.e2e;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * The backend {@code rccl} on real GPUs. Nothing here skips. With {@code
 * -Dlockstep.hipOverCuda=true} they are NVIDIA's, behind {@code hip_over_cuda.c} and with NCCL in
 * RCCL's place.
 */
@Tag("gpu")
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class RcclClusterIT {
  private static final boolean OVER_CUDA = Boolean.getBoolean("lockstep.hipOverCuda");

  @Test
  void oneExecutor() throws Exception {
    cluster(1, 2)
        .assignGpus("0.5", "0")
        .run(ContractSuite.class, MatrixSuite.class, TaskDeviceSuite.class)
        .assertExecutorsReleased(1);
  }

  @Test
  void twoExecutors() throws Exception {
    cluster(2, 1).run(ContractSuite.class).assertExecutorsReleased(2);
  }

  @Test
  void faultTable() throws Exception {
    cluster(2, 1).run(FaultSuite.class);
  }

  @Test
  void estimators() throws Exception {
    cluster(1, 4)
        .assignGpus("1", "0")
        .run(
            ArithmeticSuite.class,
            Float32Suite.class,
            StockComparisonSuite.class,
            TreeSuite.class,
            MixtureSuite.class,
            AlsSuite.class);
  }

  private static Submission cluster(int executors, int cores) throws Exception {
    String home = System.getenv("SPARK_HOME");
    Submission submission =
        new Submission(
                "rccl-" + executors,
                home == null ? Submission.spark("4") : Path.of(home),
                "local-cluster[%d,%d,2048]".formatted(executors, cores))
            .through(
                List.of(
                    "env",
                    "LD_PRELOAD=" + Path.of(System.getProperty("java.home"), "lib", "libjsig.so")))
            .withPlugin()
            .expect("rccl", executors)
            .conf("spark.lockstep.backend", "rccl")
            .conf("spark.lockstep.shareGpus", Boolean.toString(executors > 1 && !hasSeveralGpus()));
    return OVER_CUDA
        ? submission.conf("spark.lockstep.libraryPath", hipOverCuda().toString())
        : submission;
  }

  private static boolean hasSeveralGpus() throws Exception {
    Path log = Files.createTempFile(Submission.TARGET.resolve("e2e"), "gpus-", ".log");
    return Command.run(log, List.of("bin/discover-gpus")).contains("\",\"");
  }

  /** Returns a new folder that looks like ROCm's. */
  private static Path hipOverCuda() throws Exception {
    Path folder = Files.createTempDirectory(Submission.TARGET.resolve("e2e"), "rocm-");
    Path library = folder.resolve("libamdhip64.so.7");
    Command.run(
        folder.resolve("cc.log"),
        List.of(
            "cc",
            "-std=gnu11",
            "-O2",
            "-shared",
            "-fPIC",
            "-o",
            library.toString(),
            "bundle/src/test/c/hip_over_cuda.c",
            "-ldl"));
    Files.createSymbolicLink(folder.resolve("libhiprtc.so.7"), library);
    Files.createSymbolicLink(folder.resolve("libhipblas.so.3"), library);
    Path nccl =
        Pattern.compile(":")
            .splitAsStream(System.getenv().getOrDefault("LD_LIBRARY_PATH", ""))
            .map(entry -> Path.of(entry, "libnccl.so.2").toAbsolutePath())
            .filter(Files::exists)
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "Put NCCL, NVRTC and cuBLAS for CUDA 13 on LD_LIBRARY_PATH."));
    Files.createSymbolicLink(folder.resolve("librccl.so.1"), nccl);
    return folder;
  }
}
