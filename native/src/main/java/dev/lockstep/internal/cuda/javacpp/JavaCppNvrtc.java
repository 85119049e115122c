package dev.lockstep.internal.cuda.javacpp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.KernelSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bytedeco.cuda.global.nvrtc;
import org.bytedeco.cuda.nvrtc._nvrtcProgram;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.javacpp.SizeTPointer;

/**
 * {@link KernelCompiler} over JavaCPP's presets for NVRTC. It produces machine code and not PTX, so
 * the GPU driver may be older than NVRTC.
 */
public final class JavaCppNvrtc implements KernelCompiler {
  private final List<Path> headerFolders;

  public JavaCppNvrtc(List<Path> headerFolders) {
    Loader.load(nvrtc.class);
    this.headerFolders = headerFolders;
  }

  @Override
  @SuppressWarnings("try") // The scope frees each pointer that is made inside it.
  public Binary compile(KernelSource source, Architecture architecture) {
    try (PointerScope scope = new PointerScope()) {
      _nvrtcProgram program = new _nvrtcProgram();
      PointerPointer<?> none = null;
      check(
          nvrtc.nvrtcCreateProgram(program, text(source.code()), text("kernel.cu"), 0, none, none),
          "nvrtcCreateProgram");
      try {
        return build(program, source, architecture);
      } finally {
        check(nvrtc.nvrtcDestroyProgram(program), "nvrtcDestroyProgram");
      }
    }
  }

  private Binary build(_nvrtcProgram program, KernelSource source, Architecture architecture) {
    List<String> options = new ArrayList<>(source.options());
    if (options.stream().noneMatch(option -> option.matches("(-arch|--gpu-architecture)\\b.*"))) {
      options.add("--gpu-architecture=" + architecture.name());
    }
    options.addAll(architecture.warpOptions("u"));
    headerFolders.forEach(folder -> options.add("--include-path=" + folder));
    BytePointer name = text(source.name());
    check(nvrtc.nvrtcAddNameExpression(program, name), "nvrtcAddNameExpression");
    int result =
        nvrtc.nvrtcCompileProgram(
            program, options.size(), new PointerPointer<>(options.toArray(String[]::new)));
    if (result == nvrtc.NVRTC_ERROR_INVALID_OPTION && source.options().isEmpty()) {
      throw new BackendException(
          "its NVRTC is older than its GPU, of the architecture %s. Install a newer one; Blackwell needs 12.8. It said: %s"
              .formatted(architecture.name(), log(program)));
    }
    if (result == nvrtc.NVRTC_ERROR_COMPILATION || result == nvrtc.NVRTC_ERROR_INVALID_OPTION) {
      throw new IllegalArgumentException(
          "The kernel %s does not compile:%n%s".formatted(source.name(), log(program)));
    }
    check(result, "nvrtcCompileProgram");
    BytePointer symbol = new BytePointer((Pointer) null);
    check(nvrtc.nvrtcGetLoweredName(program, name, symbol), "nvrtcGetLoweredName");
    SizeTPointer size = new SizeTPointer(1L);
    check(nvrtc.nvrtcGetCUBINSize(program, size), "nvrtcGetCUBINSize");
    if (size.get() == 0) {
      throw new IllegalArgumentException(
          "The options %s give no machine code for the kernel %s. Name an architecture such as %s, or none."
              .formatted(source.options(), source.name(), architecture.name()));
    }
    byte[] image = new byte[Math.toIntExact(size.get())];
    check(nvrtc.nvrtcGetCUBIN(program, image), "nvrtcGetCUBIN");
    return new Binary(image, symbol.getString(), Optional.empty());
  }

  private static String log(_nvrtcProgram program) {
    SizeTPointer size = new SizeTPointer(1L);
    check(nvrtc.nvrtcGetProgramLogSize(program, size), "nvrtcGetProgramLogSize");
    byte[] log = new byte[Math.toIntExact(size.get())];
    check(nvrtc.nvrtcGetProgramLog(program, log), "nvrtcGetProgramLog");
    return new String(log, UTF_8).trim();
  }

  private static BytePointer text(String value) {
    return new BytePointer(value, UTF_8);
  }

  private static void check(int result, String call) {
    if (result != nvrtc.NVRTC_SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s)."
              .formatted(call, result, nvrtc.nvrtcGetErrorString(result).getString()));
    }
  }
}
