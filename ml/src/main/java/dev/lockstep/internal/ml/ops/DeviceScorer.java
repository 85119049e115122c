package dev.lockstep.internal.ml.ops;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;

/** A {@link Scorer} whose numbers are on the device. */
public record DeviceScorer(
    Loss loss, DeviceView coefficients, DeviceView offsets, DeviceView parameters) {
  public int outputs() {
    return (int) offsets.count();
  }

  public ElementType type() {
    return offsets.type();
  }

  public Scorer download() {
    return new Scorer(
        loss, coefficients.toDoubleArray(), offsets.toDoubleArray(), parameters.toDoubleArray());
  }
}
