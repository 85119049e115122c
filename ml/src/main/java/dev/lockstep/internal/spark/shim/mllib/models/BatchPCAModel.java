package dev.lockstep.internal.spark.shim.mllib.models;

import dev.lockstep.internal.ml.score.AffineMap;
import dev.lockstep.internal.spark.shim.mllib.scoring.ArrayFeatures;
import dev.lockstep.internal.spark.shim.mllib.scoring.BatchModelReader;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns.Input;
import org.apache.spark.ml.feature.PCAModel;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Spark's PCA model, which projects a batch of rows at once. It saves as Spark's class. */
public final class BatchPCAModel extends PCAModel {
  private static final long serialVersionUID = 1;

  /** Spark Connect loads only classes that a {@code ServiceLoader} can list, which needs this. */
  public BatchPCAModel() {
    this(new PCAModel("", null, null));
  }

  private BatchPCAModel(PCAModel from) {
    super(from.uid(), from.pc(), from.explainedVariance());
  }

  /** Returns a copy with the same parameters and parent. */
  public static BatchPCAModel of(PCAModel from) {
    BatchPCAModel model = from.copyValues(new BatchPCAModel(from), ParamMap.empty());
    model.setParent(from.parent());
    return model;
  }

  public static MLReader<PCAModel> read() {
    return new BatchModelReader<>(PCAModel.read(), BatchPCAModel::of);
  }

  public static PCAModel load(String path) {
    return read().load(path);
  }

  @Override
  public Dataset<Row> transform(Dataset<?> dataset) {
    return new ModelColumns(this, dataset)
        .add(
            getOutputCol(),
            Input.column(getInputCol(), pc().numRows()),
            AffineMap.linear(pc().transpose()),
            ModelColumns.VECTOR)
        .result();
  }

  @Override
  public StructType transformSchema(StructType schema) {
    return ArrayFeatures.transformSchema(schema, getInputCol(), super::transformSchema);
  }

  @Override
  public PCAModel copy(ParamMap extra) {
    return of(super.copy(extra));
  }

  @Override
  public MLWriter write() {
    return super.copy(ParamMap.empty()).write();
  }
}
