package dev.lockstep.internal.spark.storage;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spark.rpc.BlockingCall;
import dev.lockstep.internal.util.Threads;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A folder of Lockstep's own in Spark's checkpoint directory. It exists from its first file on.
 *
 * @param hadoopConf the driver's, since an executor lacks what the program has set there
 */
public record CheckpointFolder(String path, Map<String, String> hadoopConf)
    implements Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(CheckpointFolder.class);

  /** A deletion that takes longer goes on in the background. */
  private static final Duration DELETE_LIMIT = Duration.ofSeconds(10);

  /** The most bytes in one call, for which the JDK would allocate as much native memory. */
  private static final int PIECE_BYTES = 1 << 20;

  /** Names a new folder, unless the application has no checkpoint directory. */
  public static Optional<CheckpointFolder> in(SparkContext context) {
    if (context.getCheckpointDir().isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> conf = new HashMap<>();
    context.hadoopConfiguration().forEach(entry -> conf.put(entry.getKey(), entry.getValue()));
    Path folder = new Path(context.getCheckpointDir().get(), "lockstep-" + UUID.randomUUID());
    return Optional.of(new CheckpointFolder(folder.toString(), conf));
  }

  /** Writes a new file. No one may read it before this has returned. */
  public void write(String name, byte[] bytes, Wait wait) {
    Path file = new Path(path, name);
    BlockingCall.run(
        "Writing " + file,
        () -> {
          try (OutputStream out = fileSystem().create(file, false)) {
            for (long at = 0; at < bytes.length; at += PIECE_BYTES) {
              out.write(bytes, (int) at, (int) Math.min(PIECE_BYTES, bytes.length - at));
            }
          }
          return true;
        },
        wait);
  }

  public byte[] read(String name, Wait wait) {
    Path file = new Path(path, name);
    return BlockingCall.run("Reading " + file, () -> read(file), wait);
  }

  /** Deletes one file. A failure is only logged. */
  public void delete(String name) {
    delete(new Path(path, name));
  }

  /** Deletes the folder with all its files. A failure is only logged. */
  public void delete() {
    delete(new Path(path));
  }

  /** Leaves the conf out, which can hold credentials. */
  @Override
  public String toString() {
    return path;
  }

  private byte[] read(Path file) throws IOException {
    FileSystem files = fileSystem();
    try (FSDataInputStream in = files.open(file)) {
      byte[] bytes = new byte[Math.toIntExact(files.getFileStatus(file).getLen())];
      for (long at = 0; at < bytes.length; at += PIECE_BYTES) {
        in.readFully(bytes, (int) at, (int) Math.min(PIECE_BYTES, bytes.length - at));
      }
      return bytes;
    } catch (FileNotFoundException e) {
      throw new IOException(
          "The file is not there. All executors must share the checkpoint directory, and its"
              + " files must stay while they are in use.",
          e);
    }
  }

  /** It has a thread of its own, so that it also runs for a job that was interrupted. */
  private void delete(Path target) {
    Thread deleting =
        Threads.start(
            "delete",
            () -> {
              try {
                fileSystem().delete(target, true);
              } catch (IOException e) {
                LOG.warn("Could not delete {}, which is no longer needed.", target, e);
              }
            });
    try {
      deleting.join(DELETE_LIMIT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private FileSystem fileSystem() throws IOException {
    Configuration conf = new Configuration(false);
    hadoopConf.forEach(conf::set);
    return new Path(path).getFileSystem(conf);
  }
}
