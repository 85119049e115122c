package dev.lockstep.internal.rocm.jna;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.FormatMethod;
import com.sun.jna.Native;
import com.sun.jna.Structure;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.NcclApi;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Has a C++ compiler compare every function, constant and struct of the binding with AMD's headers.
 * {@code -Dlockstep.rocm.include} names their folder, such as {@code /opt/rocm/include}.
 */
@EnabledIfSystemProperty(named = "lockstep.rocm.include", matches = ".+")
class HeaderTest {

  private static final String HEAD =
      """
      #define __HIP_PLATFORM_AMD__
      #include <hip/hip_runtime_api.h>
      #include <hip/hiprtc.h>
      #include <hipblas/hipblas.h>
      #include <rccl/rccl.h>
      #include <cstddef>
      #include <type_traits>
      template <class T, class = void> constexpr int bytes = 0;
      template <class T> constexpr int bytes<T, std::enable_if_t<!std::is_void_v<T> && sizeof(T)>> = sizeof(T);
      // A parameter's Java type: its size, and for a pointer its target's, where 1 stands for any.
      template <int SIZE, int TARGET> struct Java {
        template <class T> static constexpr bool fits =
            sizeof(T) == SIZE && !std::is_floating_point_v<T> &&
            (TARGET == 0 || (std::is_pointer_v<T> &&
                                (TARGET == 1 || std::is_void_v<std::remove_pointer_t<T>> || bytes<std::remove_pointer_t<T>> == TARGET)));
      };
      template <class JavaResult, class... Javas> struct Call {
        template <class Result, class... Parameters>
        static constexpr auto fits(Result (*)(Parameters...))
            -> std::enable_if_t<sizeof...(Parameters) == sizeof...(Javas), bool> {
          return JavaResult::template fits<Result> && (Javas::template fits<Parameters> && ...);
        }
      };
      // C++ has overloads of these two for typed pointers.
      hipError_t (*cHostMalloc)(void **, size_t, unsigned) = hipHostMalloc;
      hipError_t (*cFromPool)(void **, size_t, hipMemPool_t, hipStream_t) = hipMallocFromPoolAsync;
      #define hipHostMalloc decltype(cHostMalloc){}
      #define hipMallocFromPoolAsync decltype(cFromPool){}
      """;

  /** The checks of what an RCCL before 2.27 lacks. */
  private static final String OF_2_27 =
      ".*(Window|NCCL_WIN|sizeof.ncclConfig|ncclConfig_t, (traffic|comm|coll|CTA|shrink|nvls)).*";

  @Test
  void theBindingIsAsTheHeadersDeclareIt(@TempDir Path folder) throws Exception {
    StringBuilder code = new StringBuilder(HEAD);
    for (Class<?> library : List.of(Hip.class, HipRtc.class, HipBlas.class, Rccl.class)) {
      for (Method function : library.getDeclaredMethods()) {
        String types =
            Stream.concat(
                    Stream.of(function.getReturnType()), Stream.of(function.getParameterTypes()))
                .map(HeaderTest::inCpp)
                .collect(Collectors.joining(", "));
        code.append(check("Call<%s>::fits(%s)", types, function.getName()));
      }
      for (Field constant : library.getDeclaredFields()) {
        code.append(check("%s == %s", constant.getName(), constant.get(null)));
      }
      for (Class<?> struct : library.getDeclaredClasses()) {
        appendStruct(code, struct.asSubclass(Structure.class));
      }
    }
    code.append(
        check(
            "ncclRemoteError == %s && ncclInProgress == %s && NCCL_SPLIT_NOCOLOR == %s",
            NcclApi.REMOTE_ERROR, NcclApi.IN_PROGRESS, NcclApi.NO_COLOR));
    code.append(
        check(
            "hipErrorOutOfMemory == %s && hipErrorNotReady == %s",
            CudaApi.OUT_OF_MEMORY, CudaApi.NOT_READY));
    code.append(
        check(
            "ncclInt8 == 0 && ncclInt64 == 4 && ncclFloat16 == 6 && ncclBfloat16 == 9 && ncclMax =="
                + " 2 && ncclAvg == 4"));
    Process compiler =
        new ProcessBuilder(
                "c++",
                "-std=c++17",
                "-w",
                "-fsyntax-only",
                "-I" + System.getProperty("lockstep.rocm.include"),
                Files.writeString(folder.resolve("check.cc"), code).toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(compiler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(compiler.waitFor()).as(output).isZero();
  }

  /** RCCL's options grow from release to release, so that struct's size may differ. */
  private static void appendStruct(StringBuilder code, Class<? extends Structure> type)
      throws ReflectiveOperationException {
    Structure struct = Structure.newInstance(type);
    Method offsetOf = Structure.class.getDeclaredMethod("fieldOffset", String.class);
    offsetOf.setAccessible(true);
    String name = type.getSimpleName();
    code.append(
        check(
            "sizeof(%s) %s %s",
            name, type == Rccl.ncclConfig_t.class ? ">=" : "==", struct.size()));
    for (String field : type.getAnnotation(Structure.FieldOrder.class).value()) {
      if (!field.startsWith("unused")) {
        code.append(check("offsetof(%s, %s) == %s", name, field, offsetOf.invoke(struct, field)));
      }
    }
  }

  private static String inCpp(Class<?> type) {
    if (Structure.class.isAssignableFrom(type)) {
      int size = Structure.newInstance(type.asSubclass(Structure.class)).size();
      return Structure.ByValue.class.isAssignableFrom(type)
          ? "Java<%s, 0>".formatted(size)
          : "Java<8, 1>";
    }
    return type.isPrimitive()
        ? "Java<%s, 0>".formatted(Native.getNativeSize(type))
        : "Java<8, %s>"
            .formatted(type.isArray() ? Native.getNativeSize(type.getComponentType()) : 1);
  }

  @FormatMethod
  private static String check(String condition, Object... values) {
    String check = "static_assert(" + condition.formatted(values) + ");";
    return check.matches(OF_2_27)
        ? "#if NCCL_VERSION_CODE >= 22700\n" + check + "\n#endif\n"
        : check + "\n";
  }
}
