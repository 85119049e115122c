package dev.lockstep.internal.monitor;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/** A piece of HTML. Whatever else is put into it is escaped, so text stays text. */
record Html(String markup) {
  static final Html EMPTY = new Html("");

  /** The template is ours, and has its attributes in double quotes. */
  static Html of(String template, Object... values) {
    return new Html(
        String.format(
            Locale.ROOT,
            template,
            Arrays.stream(values)
                .map(
                    value ->
                        value instanceof Html html
                            ? html.markup
                            : value instanceof Number
                                ? value
                                : StringEscapeUtils.escapeHtml4(value.toString()))
                .toArray()));
  }

  static Html join(Stream<Html> parts) {
    return new Html(parts.map(Html::markup).collect(Collectors.joining("\n")));
  }

  static Html table(String kind, List<String> headings, Stream<List<Object>> rows) {
    return of(
        "<table class=\"table table-bordered table-sm table-striped"
            + " lockstep-%s\"><thead><tr>%s</tr></thead><tbody>%s</tbody></table>",
        kind,
        join(headings.stream().map(heading -> of("<th>%s</th>", heading))),
        join(
            rows.map(
                row ->
                    of("<tr>%s</tr>", join(row.stream().map(cell -> of("<td>%s</td>", cell)))))));
  }
}
