package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

@Order(1)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag(Submission.FULL)
class ExamplesIT {
  @TempDir Path logs;

  @Test
  void allReduce() throws Exception {
    String output = run("AllReduce");
    for (int rank = 0; rank < 2; rank++) {
      assertThat(output)
          .containsPattern(
              "rank " + rank + " of 2, .*every sum is \\[500500.0], and rank 0 sent 42");
    }
  }

  @Test
  void gradientDescentOnTheUsersMaster() throws Exception {
    assertThat(run("GradientDescent", "--master", "local[2]", "--conf", "spark.ui.enabled=false"))
        .contains("fitted weights: [2.00, -3.00, 0.50, 1.50]");
  }

  @Test
  void customKernel() throws Exception {
    assertThat(run("CustomKernel", "--master", "local[2]", "--conf", "spark.ui.enabled=false"))
        .contains(
            "squares of 1 to 1000 add up to 333833500",
            "cubes of 1 to 1000 add up to 250500250000");
  }

  @Test
  void treeHistograms() throws Exception {
    assertThat(run("TreeHistograms", "--master", "local[2]", "--conf", "spark.ui.enabled=false"))
        .containsSubsequence("feature 2 at 0.50", "feature 5 at 0.25", "feature 0 at 0.75");
  }

  /** No line through the plane gets over 0.75 of these points right. */
  @Test
  void neuralNetwork() throws Exception {
    assertThat(run("NeuralNetwork")).containsPattern("\\| *0\\.9[7-9]\\d*\\|");
  }

  /** First, since it loads the most of Spark. */
  @Test
  @Order(1)
  void mlPipeline() throws Exception {
    List<String> arguments =
        new ArrayList<>(
            List.of("MlPipeline", "--master", "local[2]", "--conf", "spark.ui.enabled=false"));
    arguments.addAll(QuickStart.recording());

    assertThat(run(arguments.toArray(String[]::new))).containsPattern("accuracy 0.9[56]");
    QuickStart.publish();
  }

  /** The noise alone has an RMSE of 0.3. */
  @Test
  void recommender() throws Exception {
    assertThat(run("Recommender", "--master", "local[2]", "--conf", "spark.ui.enabled=false"))
        .containsPattern("held-out RMSE 0\\.3[0-5]")
        .containsSubsequence("[0, 0, 0, 0]", "[1, 1, 1, 1]", "[2, 2, 2, 2]");
  }

  @Test
  void medianInScala() throws Exception {
    assertThat(run("Median", "--master", "local[2]", "--conf", "spark.ui.enabled=false"))
        .contains("the median is 2500000000");
  }

  @Test
  void anUnknownExampleListsTheKnownOnes() {
    assertThatThrownBy(() -> run("Allreduce"))
        .hasMessageContainingAll(
            "no example 'Allreduce'",
            "AllReduce CustomKernel GradientDescent MlPipeline NeuralNetwork Recommender"
                + " TreeHistograms Median");
  }

  @Test
  void aMisspeltSettingStopsTheApplication() {
    assertThatThrownBy(
            () ->
                run(
                    "AllReduce",
                    "--master",
                    "local[1]",
                    "--conf",
                    "spark.ui.enabled=false",
                    "--conf",
                    "spark.lockstep.timout=1s"))
        .hasMessageContaining("no option 'spark.lockstep.timout'");
  }

  private String run(String... arguments) throws Exception {
    return Command.run(
        logs.resolve("output"),
        Stream.concat(Stream.of("bin/run-example"), Stream.of(arguments)).toList());
  }
}
