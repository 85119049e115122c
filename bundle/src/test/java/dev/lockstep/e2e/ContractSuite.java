package dev.lockstep.e2e;

import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.testing.CapturedMatrixContract;
import dev.lockstep.testing.Contract;
import dev.lockstep.testing.Ranks;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The contract on executors, with whatever backend they have. */
@ParameterizedClass(name = "{0} ranks")
@MethodSource("oneRankAndAllDevices")
class ContractSuite implements Contract, CapturedMatrixContract {
  @Parameter int size;

  /** On the CPU backend each task slot can be a device. */
  static IntStream oneRankAndAllDevices() {
    int devices =
        App.backend().equals("cpu") ? App.SPARK.defaultParallelism() : App.FIRST_JOB.size();
    return IntStream.of(1, App.FIRST_JOB.size(), devices).distinct();
  }

  @Override
  public Ranks ranks() {
    return new SparkRanks(size, App.backend());
  }

  record SparkRanks(int size, String backend) implements Ranks {
    @Override
    public <R> List<R> run(Map<String, String> options, Body<R> body) {
      LockstepJob<Integer> job = App.job(size);
      for (Map.Entry<String, String> option : options.entrySet()) {
        job = job.option(option.getKey(), option.getValue());
      }
      return job.run((comm, rows) -> body.call(comm));
    }
  }
}
