package dev.lockstep.internal.ml.tree.grow;

import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Slot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** What MLlib's trees know of each feature: its bins, and how they may be split. */
final class Features {
  private final Binning binning;
  private final Slot.Kind[] kinds;
  private final int[] featureOfColumn;
  private final int[] all;
  private final List<Slot> allSlots;

  /** It is collective. It finds thresholds unless some were {@code saved}. */
  Features(FitContext context, RowNumbers numbers, TreeSettings settings, double[][] saved) {
    int[] arities = new int[context.features()];
    int maxBins = (int) Math.min(settings.maxBins(), numbers.trainingRows());
    settings
        .arities()
        .forEach(
            (feature, arity) -> {
              if (arity > maxBins || feature >= arities.length) {
                throw new IllegalArgumentException(
                    "The metadata gives feature %d %d categories, but there are %d features and %d rows to train on. Trees need a row for each category. Drop the feature, or correct the metadata."
                        .formatted(feature, arity, arities.length, numbers.trainingRows()));
              }
              arities[feature] = arity;
            });
    // Every subset of the categories is tried while there are no more subsets than bins.
    int mostUnordered =
        settings.classes() > 2 ? (int) (Math.log(maxBins / 2 + 1) / Math.log(2) + 1) : 0;
    this.kinds =
        Arrays.stream(arities)
            .mapToObj(
                arity ->
                    arity == 0
                        ? Slot.Kind.CONTINUOUS
                        : arity <= mostUnordered ? Slot.Kind.UNORDERED : Slot.Kind.ORDERED)
            .toArray(Slot.Kind[]::new);
    this.binning =
        Binning.of(
            arities,
            saved.length > 0
                ? saved
                : Thresholds.find(context, numbers, settings, arities, maxBins));
    this.all = IntStream.range(0, arities.length).toArray();
    this.featureOfColumn =
        Arrays.stream(all).filter(feature -> binning.columns()[feature] >= 0).toArray();
    this.allSlots = slots(all);
  }

  Binning binning() {
    return binning;
  }

  int[] all() {
    return all;
  }

  List<Slot> allSlots() {
    return allSlots;
  }

  int featureOf(Slot slot) {
    return featureOfColumn[slot.column()];
  }

  /** Leaves out the features that cannot be split. */
  List<Slot> slots(int[] features) {
    List<Slot> slots = new ArrayList<>(features.length);
    for (int feature : features) {
      if (binning.columns()[feature] >= 0) {
        slots.add(
            new Slot(
                kinds[feature],
                binning.columns()[feature],
                binning.bins(feature),
                NodeBatch.binsOf(slots)));
      }
    }
    return slots;
  }

  /** Returns the bins that MLlib would count for these features. */
  long binsInMllib(int[] features) {
    long bins = 0;
    for (int feature : features) {
      int own = binning.bins(feature);
      bins += kinds[feature] == Slot.Kind.UNORDERED ? (1 << (own - 1)) - 1 : own;
    }
    return bins;
  }
}
