package dev.lockstep.examples;

import static dev.lockstep.ElementType.FLOAT32;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.Matrix;
import dev.lockstep.Minibatches;
import dev.lockstep.ReduceOp;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Columns;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import dev.lockstep.barrier.Rows;
import java.util.Iterator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Data-parallel SGD on a network with one hidden layer, from a DataFrame to a DataFrame. */
public final class NeuralNetwork {
  private static final StructType SCORES = StructType.fromDDL("y boolean, score float");

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    var points = spark.range(50_000).selectExpr("array(randn(1), randn(2)) x", "x[0] * x[1] > 0 y");
    Columns columns = Columns.of(FLOAT32, "x", "y").withState("score", FLOAT32, 1);
    try (ResidentData data = Lockstep.on(points).loadColumns(columns)) {
      Dataset<Row> scores = data.toDataset(SCORES, NeuralNetwork::trainAndScore);
      scores.selectExpr("avg(int(y = (score > 0))) accuracy").show();
    }
  }

  /** Returns a row of 128 weights for each input, then the biases, then the output's weights. */
  public static Matrix train(Communicator comm, Shard shard, int steps) {
    int n = shard.width("x");
    Minibatches batches = shard.minibatches(256, 1);
    Matrix w = comm.device().matrix(FLOAT32, n + 2, 128);
    Matrix gradient = comm.device().matrix(FLOAT32, n + 2, 128);
    Matrix hidden = comm.device().matrix(FLOAT32, 256, 128);
    Matrix z = batches.matrix("score");
    w.assign("() -> (random(1) - 0.5) / 2");
    for (int step = 0; step < steps; step++) {
      batches.next();
      forward(w, batches.matrix("x"), hidden, z);
      z.assign("(z, y) -> (1 / (1 + exp(-z)) - y) / 256", z, batches.matrix("y"));
      gradient.rows(n + 1, 1).gemm(z.transpose(), hidden);
      hidden.assign("(h, z, v) -> h > 0 ? z * v : 0", hidden, z, w.rows(n + 1, 1));
      gradient.rows(n, 1).assign("h -> sum(h)", hidden);
      gradient.rows(0, n).gemm(batches.matrix("x").transpose(), hidden);
      comm.allReduce(gradient.values(), ReduceOp.AVERAGE);
      w.axpy(-0.1, gradient);
    }
    return w;
  }

  private static void forward(Matrix w, Matrix x, Matrix hidden, Matrix z) {
    hidden.gemm(x, w.rows(0, x.columns()));
    hidden.assign("(h, bias) -> max(h + bias, 0)", hidden, w.rows(x.columns(), 1));
    z.gemm(hidden, w.rows(x.columns() + 1, 1).transpose());
  }

  private static Iterator<Row> trainAndScore(Communicator comm, Shard shard) {
    Matrix w = train(comm, shard, 2000);
    for (ResidentBlock block : shard.blocks()) {
      try (DeviceBuffer hidden = comm.device().allocate(FLOAT32, block.rows() * 128L)) {
        forward(w, block.matrix("x"), hidden.asMatrix(block.rows(), 128), block.matrix("score"));
      }
    }
    Stream<ResidentBlock> blocks = shard.blocks().stream();
    return blocks.flatMap(b -> Rows.of(SCORES, b.matrix("y"), b.matrix("score"))).iterator();
  }
}
