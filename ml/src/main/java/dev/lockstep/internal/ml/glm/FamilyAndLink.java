package dev.lockstep.internal.ml.glm;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Loss;
import java.io.Serializable;
import java.util.Locale;
import org.apache.spark.ml.regression.GeneralizedLinearRegression;

/**
 * A model's distribution and its link.
 *
 * @param variancePower of the mean, in any family but the binomial
 * @param linkPower 0 for the logarithm
 */
record FamilyAndLink(String family, double variancePower, Link link, double linkPower)
    implements Serializable {
  /** Sets a row's working weight as its slope, and its working label as its detail. */
  static final Loss WORKING_ROW =
      new Loss(
          Loss.Shape.GENERAL,
          """
          if (row.lane() > 0) return 0;
          int link = (int) row.parameter(0);
          double linkPower = row.parameter(1);
          int binomial = (int) row.parameter(2);
          double variancePower = row.parameter(3);
          double lowest = row.parameter(4);
          double highest = row.parameter(5);
          int starts = (int) row.parameter(6);
          double y = row.label();
          double offset = row.score(1);
          double eta = row.score(0) + offset;
          double mu;
          if (starts == 0) {
            mu = link == 1 ? 1 / (1 + exp(-eta))
               : link == 2 ? (1 + erf(eta / sqrt(2.0))) / 2
               : link == 3 ? 1 - exp(-exp(eta))
               : linkPower == 0 ? exp(eta) : pow(eta, 1 / linkPower);
          } else if (binomial == 1) {
            mu = (row.weight() * y + 0.5) / (row.weight() + 1);
          } else {
            mu = (variancePower == 1 && y < 0.1) || (variancePower > 0 && y == 0) ? 0.1 : y;
          }
          mu = mu < lowest ? lowest : mu > highest ? highest : mu;
          double quantile = link == 2 ? sqrt(2.0) * erfinv(2 * mu - 1) : 0;
          if (starts == 1) {
            row.setDetail(
                (link == 1 ? log(mu / (1 - mu))
                 : link == 2 ? quantile
                 : link == 3 ? log(-log1p(-mu))
                 : linkPower == 0 ? log(mu) : pow(mu, linkPower)) - offset);
            row.setSlope(0, 1);
            return 0;
          }
          double derivative =
              link == 1 ? 1 / (mu * (1 - mu))
              : link == 2 ? 2.5066282746310002 * exp(quantile * quantile / 2)
              : link == 3 ? 1 / ((mu - 1) * log1p(-mu))
              : linkPower == 0 ? 1 / mu : linkPower * pow(mu, linkPower - 1);
          double variance = binomial == 1 ? mu * (1 - mu) : pow(mu, variancePower);
          row.setDetail(eta - offset + (y - mu) * derivative);
          row.setSlope(0, 1 / (derivative * derivative * variance));
          return 0;
          """);

  /** MLlib keeps a mean this far inside its range. */
  private static final double MARGIN = 1e-16;

  /** {@link #WORKING_ROW} has their numbers. */
  enum Link {
    POWER,
    LOGIT,
    PROBIT,
    CLOGLOG
  }

  static FamilyAndLink of(GeneralizedLinearRegression from) {
    String family = from.getFamily().toLowerCase(Locale.ROOT);
    if (family.equals("tweedie")) {
      double power = from.getVariancePower();
      return new FamilyAndLink(
          family,
          power,
          Link.POWER,
          from.isSet(from.linkPower()) ? from.getLinkPower() : 1 - power);
    }
    double power = family.equals("gaussian") ? 0 : family.equals("gamma") ? 2 : 1;
    String link = from.isSet(from.link()) ? from.getLink().toUpperCase(Locale.ROOT) : "";
    return switch (link) {
      case "" ->
          new FamilyAndLink(
              family, power, family.equals("binomial") ? Link.LOGIT : Link.POWER, 1 - power);
      case "IDENTITY" -> new FamilyAndLink(family, power, Link.POWER, 1);
      case "SQRT" -> new FamilyAndLink(family, power, Link.POWER, 0.5);
      case "LOG" -> new FamilyAndLink(family, power, Link.POWER, 0);
      case "INVERSE" -> new FamilyAndLink(family, power, Link.POWER, -1);
      default -> new FamilyAndLink(family, power, Link.valueOf(link), 0);
    };
  }

  boolean hasIdentityLink() {
    return link == Link.POWER && linkPower == 1;
  }

  /** Returns whether the first solution is the last. */
  boolean isLeastSquares() {
    return variancePower == 0 && hasIdentityLink();
  }

  /** Refuses labels that the distribution cannot have, or that its link cannot start from. */
  void checkLabels(String column, RowStats stats) {
    double least = stats.leastLabel();
    if (isBinomial() && (least < 0 || stats.greatestLabel() > 1)) {
      throw refusal(column, least < 0 ? least : stats.greatestLabel(), "from 0 to 1");
    }
    if (least <= 0 && (variancePower >= 2 || (variancePower == 0 && linkPower == 0))) {
      throw refusal(column, least, "above 0");
    }
    if (least < 0 && variancePower > 0) {
      throw refusal(column, least, "of 0 or more");
    }
  }

  /** {@code starts} is whether the means come from the labels, and not from a model. */
  @SuppressWarnings("EnumOrdinal") // The loss has the same order.
  double[] parameters(boolean starts) {
    return new double[] {
      link.ordinal(),
      linkPower,
      isBinomial() ? 1 : 0,
      variancePower,
      variancePower == 0 ? -Double.MAX_VALUE : MARGIN,
      isBinomial() ? 1 - MARGIN : Double.MAX_VALUE,
      starts ? 1 : 0
    };
  }

  private boolean isBinomial() {
    return family.equals("binomial");
  }

  private IllegalArgumentException refusal(String column, double label, String range) {
    return new IllegalArgumentException(
        "Column '%s' has the label %s, but this model of the family %s needs labels %s. Drop those rows, or choose another family or link."
            .formatted(column, label, family, range));
  }
}
