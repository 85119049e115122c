package dev.lockstep.internal.spark.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.internal.failure.Failure;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MessageCodecTest {
  private final Random random = new Random(1);

  static Stream<Message> messages() {
    return Stream.of(
        new Message.Meet("3.0.1#2", 1, 4, "lines\nand\0nulls, \u00e4"),
        new Message.Met(List.of("", "b")),
        new Message.SaveCheckpoint(
            Long.MAX_VALUE, new SavedCheckpoint(new byte[] {1, -2, 3}, "file")),
        new Message.Replaced("file"),
        new Message.ReportFailure(7, new Failure(Failure.Kind.LOST, "gone", "AAAA")),
        new Message.HoldData(5, "driver"),
        new Message.HasOtherAttempt(1, 2, 3),
        new Message.Metrics(new byte[0]),
        new Message.FreeData(5, Integer.MAX_VALUE, List.of(-1L, 9L)),
        new Message.Answer(true));
  }

  @Test
  void everyKindHasASample() {
    assertThat(messages().<Class<?>>map(Object::getClass))
        .containsExactlyInAnyOrder(Message.class.getPermittedSubclasses());
  }

  @ParameterizedTest
  @MethodSource("messages")
  void aMessageArrivesAsItWas(Message message) {
    assertThat(MessageCodec.decode(MessageCodec.encode(message)))
        .hasSameClassAs(message)
        .usingRecursiveComparison()
        .isEqualTo(message);
  }

  @ParameterizedTest
  @MethodSource("messages")
  void aCutOrLengthenedMessageIsRefusedWhateverItsChecksum(Message message) {
    byte[] whole = MessageCodec.encode(message);
    for (int length = 0; length < whole.length + 9; length++) {
      byte[] other = Arrays.copyOf(whole, length);
      if (length != whole.length) {
        assertRefused(other, "damaged");
        assertRefused(length > Integer.BYTES ? withChecksum(other) : other, "damaged");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("messages")
  void aGarbledMessageIsRefusedAndWithAMatchingChecksumCausesNothingWorse(Message message) {
    for (int trial = 0; trial < 300; trial++) {
      byte[] bytes = MessageCodec.encode(message);
      bytes[1 + random.nextInt(bytes.length - 1)] ^= (byte) (1 + random.nextInt(255));
      assertRefused(bytes, "damaged");
      Throwable thrown = catchThrowable(() -> MessageCodec.decode(withChecksum(bytes)));
      assertThat(thrown == null || thrown instanceof IllegalArgumentException)
          .as("%s", thrown)
          .isTrue();
    }
  }

  @Test
  void anotherVersionIsNamed() {
    byte[] bytes = MessageCodec.encode(new Message.Answer(true));
    bytes[0]++;
    assertRefused(withChecksum(bytes), "the same lockstep.jar");
  }

  @Test
  void anOversizedMessageIsRefusedOnBothSidesAndALengthBeforeItIsAllocated() {
    byte[] large = new byte[MessageCodec.MAX_BYTES + 1];
    assertThatThrownBy(() -> MessageCodec.encode(new Message.Metrics(large)))
        .hasMessageContaining("limit of 64");
    assertRefused(large, "limit of 64");
    byte[] bytes = MessageCodec.encode(new Message.Metrics(new byte[4]));
    ByteBuffer.wrap(bytes).putInt(2, Integer.MAX_VALUE);
    assertRefused(withChecksum(bytes), "damaged");
  }

  private static byte[] withChecksum(byte[] bytes) {
    int end = bytes.length - Integer.BYTES;
    return ByteBuffer.wrap(bytes.clone()).putInt(end, MessageCodec.checksum(bytes, end)).array();
  }

  private static void assertRefused(byte[] bytes, String words) {
    assertThatThrownBy(() -> MessageCodec.decode(bytes))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(words);
  }
}
