package dev.lockstep.e2e;

import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Spark's checkpoint directory, for the length of one test of the shared application. */
final class CheckpointDirectory implements AutoCloseable {
  private final String path;

  CheckpointDirectory(Path folder) {
    App.SPARK.setCheckpointDir(folder.toString());
    path = URI.create(App.SPARK.getCheckpointDir().get()).getPath();
  }

  String path() {
    return path;
  }

  /** Returns the names of the files and folders below a path, without Hadoop's checksums. */
  static List<String> entries(String path) {
    List<String> names = new ArrayList<>();
    for (File entry : Objects.requireNonNullElse(new File(path).listFiles(), new File[0])) {
      if (!entry.getName().endsWith(".crc")) {
        names.add(entry.getName());
        names.addAll(entries(entry.getPath()));
      }
    }
    return names;
  }

  @Override
  public void close() {
    App.SPARK.setCheckpointDir(null);
  }
}
