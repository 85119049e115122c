package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.LossRow;
import dev.lockstep.internal.ml.ops.Scorer;

/** A row of a {@link RowChunk} with its scores, as a loss sees it. Not thread safe. */
public final class ChunkRow implements LossRow {
  private final RowChunk chunk;
  private final double[] scores;
  private final double[] parameters;
  private final int outputs;
  private int row;
  private int firstScore;
  private int firstEntry;
  private double weight;
  private double detail;

  /** The weighted slopes replace the {@code scores}, which are by row and then by output. */
  ChunkRow(RowChunk chunk, Scorer scorer, double[] scores) {
    this.chunk = chunk;
    this.scores = scores;
    this.parameters = scorer.parameters();
    this.outputs = scorer.outputs();
  }

  void moveTo(int next) {
    row = next;
    firstScore = next * outputs;
    firstEntry = chunk.starts[next];
    weight = chunk.weights[next];
    detail = 0;
  }

  @Override
  public double weight() {
    return weight;
  }

  double detail() {
    return detail;
  }

  @Override
  public double label() {
    return chunk.labels[row];
  }

  @Override
  public double parameter(int index) {
    return parameters[index];
  }

  @Override
  public int outputs() {
    return outputs;
  }

  @Override
  public double score(int output) {
    return scores[firstScore + output];
  }

  @Override
  public void keep(int output, double value) {
    scores[firstScore + output] = value;
  }

  @Override
  public double kept(int output) {
    return scores[firstScore + output];
  }

  @Override
  public void setSlope(int output, double slope) {
    scores[firstScore + output] = weight * slope;
  }

  @Override
  public void setDetail(double value) {
    detail = value;
  }

  @Override
  public int features() {
    return chunk.features;
  }

  @Override
  public boolean isSparse() {
    return chunk.sparse;
  }

  @Override
  public int entries() {
    return chunk.starts[row + 1] - firstEntry;
  }

  @Override
  public int column(int entry) {
    return chunk.sparse ? chunk.columns[firstEntry + entry] : entry;
  }

  @Override
  public double value(int entry) {
    return chunk.values[firstEntry + entry];
  }

  @Override
  public int lane() {
    return 0;
  }

  @Override
  public int lanes() {
    return 1;
  }

  @Override
  public double sum(double value) {
    return value;
  }

  @Override
  public double min(double value) {
    return value;
  }
}
