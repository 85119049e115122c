package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Library;

/** The functions of {@code hiprtc.h} that Lockstep calls. */
public interface HipRtc extends Library {
  int HIPRTC_SUCCESS = 0;
  int HIPRTC_ERROR_INVALID_OPTION = 5;
  int HIPRTC_ERROR_COMPILATION = 6;

  String hiprtcGetErrorString(int result);

  int hiprtcCreateProgram(
      long[] program, String source, String name, int headers, long sources, long names);

  int hiprtcAddNameExpression(long program, String expression);

  int hiprtcCompileProgram(long program, int count, String[] options);

  int hiprtcGetLoweredName(long program, String expression, long[] symbol);

  int hiprtcGetProgramLogSize(long program, long[] bytes);

  int hiprtcGetProgramLog(long program, byte[] log);

  int hiprtcGetCodeSize(long program, long[] bytes);

  int hiprtcGetCode(long program, byte[] code);

  int hiprtcDestroyProgram(long[] program);
}
