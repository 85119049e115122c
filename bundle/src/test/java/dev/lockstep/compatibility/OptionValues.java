package dev.lockstep.compatibility;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Each option's key, with those of some sample values that it takes. */
final class OptionValues {
  /** Each word, unit and limit that any option has. The empty value is the first. */
  private static final List<String> SAMPLES =
      List.of(
          (",auto,AUTO,cpu,nccl,NCCL,true,false,True,default,efficiency,zero,ZERO,0,1,2,8,64,65536,"
                  + "2147483647,1us,1ms,1s,1 s,1m,1min,1h,1d,65536b,64k,64kb,64kib,1M,1mb,1mib,"
                  + "2047m,1g,1gb,1gib,1t,1tb,1tib")
              .split(","));

  private static final String TEXT = "any/text:1";

  private OptionValues() {}

  /** Returns lines of the form {@code key=value,value}. */
  static List<String> lines() {
    return Setting.all().stream().map(setting -> setting.key() + "=" + values(setting)).toList();
  }

  private static String values(Setting<?> setting) {
    if (takes(setting, TEXT)) {
      return "," + TEXT;
    }
    return Stream.concat(SAMPLES.stream(), Stream.of(setting.defaultText()))
        .distinct()
        .filter(value -> takes(setting, value))
        .collect(Collectors.joining(","));
  }

  private static boolean takes(Setting<?> setting, String value) {
    try {
      Options.DEFAULTS.with(setting.key(), value);
      return true;
    } catch (IllegalArgumentException refused) {
      return false;
    }
  }
}
