package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.util.Resources;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** {@link KernelCompiler} over hipRTC. */
public final class JnaHipRtc implements KernelCompiler {
  private static final String PRELUDE = Resources.text(JnaHipRtc.class, "prelude.cuh");

  /**
   * HIP 6 hides {@code __shfl_sync} and its like without the first. With the second, only the
   * operations of one statement are fused, so that {@code __dmul_rn} and its like round as they do
   * in CUDA.
   */
  private static final List<String> OPTIONS =
      List.of("-DHIP_ENABLE_WARP_SYNC_BUILTINS", "-ffp-contract=on");

  /** Clang's words for those of NVRTC's options that decide results. */
  private static final Map<String, String> TRANSLATED =
      Map.of(
          "--fmad=false",
          "-ffp-contract=off",
          "--fmad=true",
          "-ffp-contract=on",
          "--use_fast_math",
          "-ffast-math");

  /** An int among the arguments of a template, in a symbol. */
  private static final Pattern SIZE = Pattern.compile("Li(\\d+)E");

  private final HipRtc rtc;

  public JnaHipRtc(HipRtc rtc) {
    this.rtc = rtc;
  }

  @Override
  public Binary compile(KernelSource source, Architecture architecture) {
    long[] program = new long[1];
    check(
        rtc.hiprtcCreateProgram(program, PRELUDE + source.code(), "kernel.cu", 0, 0, 0),
        "hiprtcCreateProgram");
    try {
      return build(program[0], source, architecture);
    } finally {
      check(rtc.hiprtcDestroyProgram(program), "hiprtcDestroyProgram");
    }
  }

  private Binary build(long program, KernelSource source, Architecture architecture) {
    List<String> options = new ArrayList<>(OPTIONS);
    options.add("--offload-arch=" + architecture.name());
    options.addAll(architecture.warpOptions("ull"));
    source.options().forEach(option -> options.add(TRANSLATED.getOrDefault(option, option)));
    String parameters =
        "lockstepParameters<decltype(lockstepSizesOf(%s))>".formatted(source.name());
    for (String expression : List.of(source.name(), parameters)) {
      check(rtc.hiprtcAddNameExpression(program, expression), "hiprtcAddNameExpression");
    }
    int result = rtc.hiprtcCompileProgram(program, options.size(), options.toArray(String[]::new));
    if (result == HipRtc.HIPRTC_ERROR_COMPILATION || result == HipRtc.HIPRTC_ERROR_INVALID_OPTION) {
      throw new IllegalArgumentException(
          "The kernel %s does not compile:%n%s".formatted(source.name(), log(program)));
    }
    check(result, "hiprtcCompileProgram");
    long[] bytes = new long[1];
    check(rtc.hiprtcGetCodeSize(program, bytes), "hiprtcGetCodeSize");
    byte[] image = new byte[Math.toIntExact(bytes[0])];
    check(rtc.hiprtcGetCode(program, image), "hiprtcGetCode");
    return new Binary(
        image,
        symbol(program, source.name()),
        Optional.of(
            SIZE.matcher(symbol(program, parameters))
                .results()
                .map(size -> Integer.valueOf(size.group(1)))
                .toList()));
  }

  private String symbol(long program, String expression) {
    long[] symbol = new long[1];
    check(rtc.hiprtcGetLoweredName(program, expression, symbol), "hiprtcGetLoweredName");
    return new Pointer(symbol[0]).getString(0);
  }

  private String log(long program) {
    long[] bytes = new long[1];
    check(rtc.hiprtcGetProgramLogSize(program, bytes), "hiprtcGetProgramLogSize");
    byte[] log = new byte[Math.toIntExact(bytes[0] + 1)];
    check(rtc.hiprtcGetProgramLog(program, log), "hiprtcGetProgramLog");
    return Native.toString(log, StandardCharsets.UTF_8).strip();
  }

  private void check(int result, String call) {
    if (result != HipRtc.HIPRTC_SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(call, result, rtc.hiprtcGetErrorString(result)));
    }
  }
}
