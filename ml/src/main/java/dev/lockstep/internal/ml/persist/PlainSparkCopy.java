package dev.lockstep.internal.ml.persist;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.internal.ml.load.RankParams;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * A copy of a saved model whose metadata names only Spark's estimators. Working on the files covers
 * every kind of nesting, and also stages that only Python can load.
 */
public final class PlainSparkCopy {
  private static final String METADATA = "metadata";

  /** Python writes a metric that is NaN without quotes. */
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
          .build();

  private final JavaSparkContext spark = new JavaSparkContext(SparkSession.active().sparkContext());
  private final Configuration hadoop = spark.hadoopConfiguration();

  /** Each stage's metadata, by its folder in the copy. */
  private final Map<Path, ObjectNode> stages = new HashMap<>();

  private final Set<String> ourUids = new HashSet<>();

  private PlainSparkCopy() {}

  public static void write(String source, String target) throws IOException {
    new PlainSparkCopy().copy(new Path(source), new Path(target));
  }

  private void copy(Path source, Path target) throws IOException {
    FileSystem sourceFiles = source.getFileSystem(hadoop);
    FileSystem targetFiles = target.getFileSystem(hadoop);
    if (!sourceFiles.exists(new Path(source, METADATA))) {
      throw new FileNotFoundException(
          "%s holds no saved model or estimator. Name the folder that save() wrote."
              .formatted(source));
    }
    if (targetFiles.exists(target)) {
      throw new FileAlreadyExistsException(
          "%s already exists. Delete it, or name a new folder for the copy.".formatted(target));
    }
    readStages(sourceFiles, source, target);
    Map<Path, String> changed = new HashMap<>();
    for (Map.Entry<Path, ObjectNode> stage : stages.entrySet()) {
      ObjectNode converted = convert(stage.getValue());
      if (!converted.equals(stage.getValue())) {
        changed.put(stage.getKey(), JSON.writeValueAsString(converted));
      }
    }
    FileUtil.copy(sourceFiles, source, targetFiles, target, /* deleteSource= */ false, hadoop);
    for (Map.Entry<Path, String> stage : changed.entrySet()) {
      targetFiles.delete(stage.getKey(), /* recursive= */ true);
      spark.parallelize(List.of(stage.getValue()), 1).saveAsTextFile(stage.getKey().toString());
    }
  }

  private void readStages(FileSystem files, Path source, Path target) throws IOException {
    for (FileStatus child : files.listStatus(source)) {
      String name = child.getPath().getName();
      if (child.isDirectory() && name.equals(METADATA)) {
        // Through Spark, which knows the part's name and its compression.
        String text = spark.textFile(child.getPath().toString(), 1).first();
        ObjectNode stage = JSON.readValue(text, ObjectNode.class);
        stages.put(new Path(target, name), stage);
        if (StockClass.isOurs(stage.path("class").asText())) {
          ourUids.add(stage.path("uid").asText());
        }
      } else if (child.isDirectory()) {
        readStages(files, child.getPath(), new Path(target, name));
      }
    }
  }

  private ObjectNode convert(ObjectNode saved) {
    ObjectNode stage = saved.deepCopy();
    String className = stage.path("class").asText();
    if (StockClass.isOurs(className)) {
      stage.put("class", stockName(className));
      ((ObjectNode) stage.path("paramMap")).remove(RankParams.NAMES);
    }
    // A map that is left empty stays, so that each metric keeps its place.
    for (JsonNode map : stage.path("paramMap").path("estimatorParamMaps")) {
      for (Iterator<JsonNode> pairs = map.iterator(); pairs.hasNext(); ) {
        JsonNode pair = pairs.next();
        if (ourUids.contains(pair.path("parent").asText())
            && RankParams.NAMES.contains(pair.path("name").asText())) {
          pairs.remove();
        }
      }
    }
    return stage;
  }

  private static String stockName(String className) {
    try {
      return StockClass.of(Class.forName(className)).getName();
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException(
          "This Lockstep has no %s. Convert it with the release that saved it."
              .formatted(className),
          e);
    }
  }
}
