package dev.lockstep.internal.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The TCP ports on which ranks may listen, with both ends. Port 0 lets the system choose. */
public record PortRange(int first, int last) {
  private static final Pattern RANGE = Pattern.compile("(\\d{1,5})\\s*[-–:]\\s*(\\d{1,5})");
  private static final int LAST_PORT = 65_535;

  static PortRange parse(String text) {
    if (text.isEmpty()) {
      return new PortRange(0, 0);
    }
    Matcher ends = RANGE.matcher(text);
    PortRange range =
        ends.matches()
            ? new PortRange(Integer.parseInt(ends.group(1)), Integer.parseInt(ends.group(2)))
            : new PortRange(0, 0);
    if (range.isAny() || range.first >= range.last || range.last > LAST_PORT) {
      throw new IllegalArgumentException(
          "a range of two or more ports from 1 to 65535, such as 40000-40099");
    }
    return range;
  }

  public boolean isAny() {
    return first == 0;
  }
}
