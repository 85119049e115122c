package dev.lockstep.internal.callcheck;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.callcheck.CallSignature.FusedLayout;
import dev.lockstep.internal.callcheck.CallSignature.WindowPlace;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The form of a {@link Call} on the control channel: one line of fields, separated by tabs. */
final class CallCodec {
  private CallCodec() {}

  static String encode(Call call) {
    CallSignature signature = call.signature();
    FusedLayout fused = signature.fused();
    Call.InGraph graph = call.graph();
    return String.join(
        "\t",
        call.rankSet().id(),
        join(call.rankSet().members()),
        signature.operation().name(),
        Long.toString(signature.count()),
        Objects.toString(signature.type(), ""),
        Objects.toString(signature.reduction(), ""),
        Integer.toString(signature.root()),
        join(signature.unequalCounts()),
        fused == null ? "" : join(List.of(fused.buffers(), fused.hash())),
        join(signature.places().stream().map(CallCodec::encodePlace).toList()),
        Integer.toString(signature.groupSize()),
        Integer.toString(call.peer()),
        join(call.sent()),
        join(call.received()),
        graph == null ? "" : join(List.of(graph.number(), graph.launched() ? 1 : 0)));
  }

  /** Reads the fields in the order in which {@link #encode} wrote them. */
  static Call decode(String line) {
    Iterator<String> fields = List.of(line.split("\t", -1)).iterator();
    RankSet rankSet =
        new RankSet(fields.next(), items(fields.next()).map(Integer::valueOf).toList());
    CallSignature signature =
        new CallSignature(
            Operation.valueOf(fields.next()),
            Long.parseLong(fields.next()),
            items(fields.next()).findFirst().map(ElementType::valueOf).orElse(null),
            items(fields.next()).findFirst().map(ReduceOp::valueOf).orElse(null),
            Integer.parseInt(fields.next()),
            longs(fields.next()),
            decodeLayout(longs(fields.next())),
            items(fields.next()).map(CallCodec::decodePlace).toList(),
            Integer.parseInt(fields.next()));
    return new Call(
        rankSet,
        signature,
        Integer.parseInt(fields.next()),
        longs(fields.next()),
        longs(fields.next()),
        decodeGraph(longs(fields.next())));
  }

  private static Call.@Nullable InGraph decodeGraph(List<Long> numbers) {
    return numbers.isEmpty()
        ? null
        : new Call.InGraph(numbers.get(0).intValue(), numbers.get(1) == 1);
  }

  private static @Nullable FusedLayout decodeLayout(List<Long> numbers) {
    return numbers.isEmpty() ? null : new FusedLayout(numbers.get(0).intValue(), numbers.get(1));
  }

  private static String encodePlace(WindowPlace place) {
    return place.window() + ":" + place.offset();
  }

  private static WindowPlace decodePlace(String text) {
    String[] numbers = text.split(":", 2);
    return new WindowPlace(Integer.parseInt(numbers[0]), Long.parseLong(numbers[1]));
  }

  private static String join(List<?> items) {
    return items.stream().map(Object::toString).collect(Collectors.joining(","));
  }

  private static List<Long> longs(String text) {
    return items(text).map(Long::valueOf).toList();
  }

  private static Stream<String> items(String text) {
    return text.isEmpty() ? Stream.empty() : Arrays.stream(text.split(",", -1));
  }
}
