package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.compatibility.Releases;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.SavedModels;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.classification.LogisticRegression;
import org.apache.spark.ml.classification.OneVsRest;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.ml.tuning.ValidatorParams;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the releases saved, against the files' own values; and its copy for plain Spark. */
class SavedEstimatorsSuite {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Dataset<Row> DATA =
      Frames.of(RandomRows.of(1, 60, 4, 2, RandomRows.Form.DENSE), 2);
  private static final Path FIRST = Path.of("compatibility/86ff890/saved/java").toAbsolutePath();

  static List<Path> saved() throws IOException {
    List<Path> folders = new ArrayList<>();
    for (Path release : Releases.find("saved")) {
      for (Path language : children(release)) {
        folders.addAll(children(language));
      }
    }
    return folders;
  }

  @ParameterizedTest
  @MethodSource("saved")
  void whatAReleaseSavedLoadsWholeAndFits(Path folder) throws Exception {
    String type = metadata(folder).get("class").asText();
    Estimator<?> loaded =
        (Estimator<?>)
            Class.forName(type).getMethod("load", String.class).invoke(null, folder.toString());
    assertHolds(loaded, folder);

    // Python's tests fit those that Python saved.
    if (folder.getParent().endsWith("java")) {
      long before = ResidentDataTracker.loadsStarted();
      assertThat(loaded.fit(DATA).uid()).isEqualTo(loaded.uid());
      assertThat(ResidentDataTracker.loadsStarted()).isGreaterThan(before);
    }
  }

  @Test
  void aSavedDefaultSeedOutlivesTheChangeOfTheDefault() {
    KMeans saved = KMeans.load(FIRST + "/kmeans").copy(ParamMap.empty());
    assertThat(saved.getSeed())
        .isEqualTo("dev.lockstep.ml.KMeans".hashCode())
        .isNotEqualTo(new KMeans().getSeed());
  }

  @Test
  void aCopyForPlainSparkHasSparksEstimatorsAndTheRestOfTheGrid(@TempDir Path folder)
      throws Exception {
    Path copy = folder.resolve("copy");
    SavedModels.copyForPlainSpark(FIRST + "/train-validation-split", copy.toString());

    TrainValidationSplit validator = TrainValidationSplit.load(copy.toString());
    assertHolds(validator, copy);
    LogisticRegression stock =
        (LogisticRegression) (Params) ((OneVsRest) validator.getEstimator()).getClassifier();
    assertThat(stock).isExactlyInstanceOf(LogisticRegression.class);
    assertThat(stock.getThreshold()).isEqualTo(0.4);
    assertThat(validator.getEstimatorParamMaps()[0].size()).isEqualTo(1);
    assertThat(validator.getEstimatorParamMaps()[0].apply(stock.regParam())).isEqualTo(0.5);

    assertThatThrownBy(() -> SavedModels.copyForPlainSpark(FIRST + "/pca", copy.toString()))
        .hasMessageContaining("already exists. Delete it");
    assertThatThrownBy(() -> SavedModels.copyForPlainSpark(folder.toString(), folder + "/other"))
        .hasMessageContaining("holds no saved model");
  }

  private static void assertHolds(Params loaded, Path folder) throws IOException {
    JsonNode saved = metadata(folder);
    assertThat(loaded.getClass().getName()).isEqualTo(saved.get("class").asText());
    assertThat(loaded.uid()).isEqualTo(saved.get("uid").asText());
    for (Map.Entry<String, JsonNode> entry : saved.get("paramMap").properties()) {
      if (!entry.getKey().matches("stageUids|estimatorParamMaps")) {
        Param<Object> param = loaded.getParam(entry.getKey());
        assertValue(param, loaded.get(param).get(), entry.getValue());
      }
    }
    for (Map.Entry<String, JsonNode> entry : saved.path("defaultParamMap").properties()) {
      Param<Object> param = loaded.getParam(entry.getKey());
      assertValue(param, loaded.getDefault(param).get(), entry.getValue());
    }
    if (loaded instanceof Pipeline pipeline) {
      List<Path> stages = children(folder.resolve("stages"));
      assertThat(pipeline.getStages()).hasSameSizeAs(stages);
      for (int i = 0; i < stages.size(); i++) {
        assertHolds(pipeline.getStages()[i], stages.get(i));
      }
    } else if (loaded instanceof OneVsRest oneVsRest) {
      assertHolds(oneVsRest.getClassifier(), folder.resolve("classifier"));
    } else if (loaded instanceof ValidatorParams validator) {
      assertHolds(validator.getEstimator(), folder.resolve("estimator"));
      assertGrid(validator, saved.get("paramMap").get("estimatorParamMaps"));
    }
  }

  private static void assertGrid(ValidatorParams validator, JsonNode saved) throws IOException {
    Params tuned =
        validator.getEstimator() instanceof OneVsRest oneVsRest
            ? oneVsRest.getClassifier()
            : validator.getEstimator();
    assertThat(validator.getEstimatorParamMaps()).hasSize(saved.size());
    for (int i = 0; i < saved.size(); i++) {
      ParamMap map = validator.getEstimatorParamMaps()[i];
      assertThat(map.size()).isEqualTo(saved.get(i).size());
      for (JsonNode pair : saved.get(i)) {
        Param<Object> param = tuned.getParam(pair.get("name").asText());
        assertValue(param, map.apply(param), JSON.readTree(pair.get("value").asText()));
      }
    }
  }

  private static void assertValue(Param<Object> param, Object value, JsonNode saved)
      throws IOException {
    assertThat((Object) JSON.readTree(param.jsonEncode(value))).as(param.name()).isEqualTo(saved);
  }

  private static JsonNode metadata(Path folder) throws IOException {
    return JSON.readTree(folder.resolve("metadata/part-00000").toFile());
  }

  private static List<Path> children(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
    }
  }
}
