package dev.lockstep.internal.cli;

import dev.lockstep.LockstepException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line. {@code bin/lockstep} runs it through spark-submit. */
@Command(
    name = "lockstep",
    subcommands = {BenchCommand.class, DoctorCommand.class},
    description = "Measures and checks Lockstep on a Spark cluster.")
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Shows this.")
  boolean help;

  private Main() {}

  public static void main(String[] arguments) {
    int status = commandLine().execute(arguments);
    if (status != 0) {
      System.exit(status);
    }
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (!(failure instanceof LockstepException
                  || failure instanceof IllegalArgumentException)) {
                throw failure;
              }
              command.getErr().println(failure.getMessage());
              return 1;
            });
  }
}
