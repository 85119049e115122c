package dev.lockstep.internal.ml.tuning;

import dev.lockstep.internal.ml.load.FitScope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.ml.Transformer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * The first stages of a Pipeline on one fold, which all points of the grid share that agree on
 * them. Each stage is fitted on first use. One thread extends prefixes, and then any may use them.
 */
final class Prefix {
  private final FitScope scope;
  private final Supplier<List<Transformer>> stages;
  private final Supplier<Dataset<Row>> training;
  private final Supplier<Dataset<Row>> validation;
  private final List<Longer> longer = new ArrayList<>();

  private record Longer(Stage stage, Prefix prefix) {}

  /** Makes the one of no stages. */
  Prefix(Fold fold, FitScope scope) {
    this.scope = scope;
    this.stages = List::of;
    this.training = fold::training;
    this.validation = fold::validation;
  }

  private Prefix(Prefix before, Stage stage) {
    Supplier<Transformer> fitted = new Once<>(() -> before.fit(stage));
    this.scope = before.scope;
    this.stages = () -> before.stagesAnd(fitted.get());
    this.training = new Once<>(() -> fitted.get().transform(before.training.get()));
    this.validation = new Once<>(() -> fitted.get().transform(before.validation(), stage.map()));
  }

  /** Returns the prefix that has this stage too. */
  Prefix then(Stage stage) {
    for (Longer known : longer) {
      if (known.stage.isLike(stage)) {
        return known.prefix;
      }
    }
    Prefix next = new Prefix(this, stage);
    longer.add(new Longer(stage, next));
    return next;
  }

  /** Fits a stage that follows these, and does not keep the model. */
  Transformer fit(Stage stage) {
    return stage.fit(training, scope);
  }

  /** Returns the fitted stages, and then this one. */
  List<Transformer> stagesAnd(Transformer last) {
    List<Transformer> all = new ArrayList<>(stages.get());
    all.add(last);
    return all;
  }

  /** Returns the fold's validation rows, as these stages transform them. */
  Dataset<Row> validation() {
    return validation.get();
  }

  /** A value that the first caller computes, while the others wait. */
  private static final class Once<T> implements Supplier<T> {
    private final Supplier<T> source;
    private @Nullable T value;

    Once(Supplier<T> source) {
      this.source = source;
    }

    @Override
    public synchronized T get() {
      if (value == null) {
        value = source.get();
      }
      return value;
    }
  }
}
