package dev.lockstep.internal.spark.columns;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.columns.ColumnLayout;
import dev.lockstep.internal.columns.StoredColumn;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.CatalystInput;
import dev.lockstep.internal.spark.input.DatasetInput;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** The part of {@code loadColumns} that the driver runs: it checks the columns, and loads them. */
public final class ColumnLoad {
  /** A pass launches kernels for each block, and each loading task holds one on its heap. */
  private static final long BLOCK_BYTES = 4 << 20;

  /** A small device gets smaller blocks, so that it can hold at least this many. */
  private static final int FEWEST_BLOCKS = 32;

  private ColumnLoad() {}

  public static ResidentDataTracker<?, ?> load(JobSpec<?> job, List<ColumnRequest> requests) {
    if (!(job.input() instanceof DatasetInput<?> input)) {
      throw new IllegalStateException(
          "The input is an RDD, which has no columns. Pass a Dataset to Lockstep.on(), or call"
              + " load().");
    }
    List<SourceColumn> sources = new ArrayList<>();
    List<Column> selected = new ArrayList<>();
    for (ColumnRequest request : requests) {
      if (!request.isState()) {
        Column column = find(input.rows(), request.name());
        DataType type = input.rows().select(column).schema().fields()[0].dataType();
        SourceColumn source = SourceColumn.of(request, type);
        sources.add(source);
        selected.add(source.cast(column, type));
      }
    }
    if (sources.isEmpty()) {
      throw new IllegalArgumentException(
          "No column was named. Name at least one of %s."
              .formatted(List.of(input.rows().columns())));
    }
    long cap = job.options().get(Setting.MAX_DEVICE_MEMORY).orElse(Long.MAX_VALUE);
    CatalystInput rows = new CatalystInput(input.rows().select(selected.toArray(Column[]::new)));
    JobSpec<InternalRow> spec = new JobSpec<>(job.name(), rows, job.ranks(), job.overrides());
    List<StoredColumn> states =
        requests.stream().filter(ColumnRequest::isState).map(ColumnRequest::state).toList();
    return load(
        spec, new ColumnLoader(sources, states, Math.min(BLOCK_BYTES, cap / FEWEST_BLOCKS), 1));
  }

  /** A column has one format, so it loads again if the partitions have chosen different ones. */
  private static ResidentDataTracker<?, ?> load(JobSpec<InternalRow> spec, ColumnLoader loader) {
    ResidentDataTracker<?, ColumnLayout> data = ResidentDataTracker.load(spec, null, loader);
    List<ColumnLayout> layouts = data.summaries();
    List<SourceColumn> agreed =
        loader.sources().stream()
            .map(source -> isMixed(source.name(), layouts) ? source.asSparse() : source)
            .toList();
    if (!agreed.equals(loader.sources())) {
      data.close();
      return load(spec, new ColumnLoader(agreed, loader.states(), loader.blockBytes(), 1));
    }
    try {
      Optional<ColumnLayout> unused = loader.columns(layouts);
      return data;
    } catch (IllegalArgumentException e) {
      data.close();
      throw new LockstepException("Loading failed: " + e.getMessage(), e);
    }
  }

  private static boolean isMixed(String name, List<ColumnLayout> layouts) {
    return layouts.stream()
            .flatMap(layout -> layout.columns().stream())
            .filter(column -> column.name().equals(name) && column.width() > 0)
            .map(StoredColumn::sparse)
            .distinct()
            .count()
        > 1;
  }

  /** A name with a dot is a column of that name if there is one, and otherwise a struct's field. */
  private static Column find(Dataset<?> rows, String name) {
    List<String> names = List.of(rows.columns());
    try {
      if (name.endsWith("*") && !names.contains(name)) {
        throw new IllegalArgumentException(
            "'%s' is not one column. Name each of those that you want from %s."
                .formatted(name, names));
      }
      return rows.col(names.contains(name) ? "`" + name.replace("`", "``") + "`" : name);
    } catch (Exception e) { // Scala does not declare it.
      if (e instanceof AnalysisException) {
        throw new IllegalArgumentException(
            "The Dataset must have exactly one column '%s', but its columns are %s."
                .formatted(name, names),
            e);
      }
      throw e;
    }
  }
}
