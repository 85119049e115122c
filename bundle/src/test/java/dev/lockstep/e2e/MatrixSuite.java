package dev.lockstep.e2e;

import dev.lockstep.testing.ArithmeticContract;
import dev.lockstep.testing.Ranks;

/** The contract for arithmetic on executors, with whatever backend they have. */
class MatrixSuite implements ArithmeticContract {
  @Override
  public Ranks ranks() {
    return new ContractSuite.SparkRanks(App.FIRST_JOB.size(), App.backend());
  }
}
