package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import scala.Function1;
import scala.Function2;

/** Recognises MLlib's functions that make a vector, and collects the expressions that they read. */
public class VectorFunctions {
  // MLlib does not name its functions, but a lambda's class has the name of the class that made it.
  private static final Pattern ASSEMBLER = lambdaOf("ml.feature.VectorAssembler");
  private static final Pattern ENCODER = lambdaOf("ml.feature.OneHotEncoderModel");
  private static final Pattern HASHING = lambdaOf("ml.feature.HashingTF");
  private static final Pattern FUNCTIONS =
      lambdaOf("(ml.functions|sql.ml.InternalFunctionRegistration)\\$");

  private final List<Expression> inputs = new ArrayList<>();

  /** Returns them in the order in which the sources read them. */
  public List<Expression> inputs() {
    return inputs;
  }

  /** Adds a vector's inputs, or else nothing. */
  @SuppressWarnings("unchecked") // Each function's type is known from its class.
  public Optional<VectorSource> sourceOf(Expression vector) {
    if (vector instanceof Attribute attribute) {
      return sourceOfColumn(attribute);
    }
    boolean guarded = vector instanceof If guard && isNullGuard(guard);
    if (!((guarded ? ((If) vector).falseValue() : vector) instanceof ScalaUDF udf)
        || !udf.dataType().equals(SQLDataTypes.VectorType())) {
      return Optional.empty();
    }
    List<Expression> arguments = Trees.children(udf);
    if (!arguments.stream().allMatch(Expression::deterministic)) {
      return Optional.empty(); // An input and the vector might get different random numbers.
    }
    String function = udf.function().getClass().getName();
    if (ENCODER.matcher(function).matches()
        && arguments.size() == 2
        && arguments.get(1) instanceof Literal literal
        && literal.value() instanceof Integer index) {
      Expression category = arguments.get(0);
      add(withoutCastToDouble(category instanceof KnownNotNull known ? known.child() : category));
      return Optional.of(
          new VectorSource.OneHot((Function2<Object, Object, Vector>) udf.function(), index));
    }
    if (guarded || arguments.size() != 1) {
      return Optional.empty();
    }
    Expression argument = arguments.get(0);
    if (FUNCTIONS.matcher(function).matches() && Field.isArrayOfReals(argument.dataType())) {
      add(argument instanceof Cast cast && isWidening(cast) ? cast.child() : argument);
      return Optional.of(new VectorSource.FromArray());
    }
    if (HASHING.matcher(function).matches()
        && argument.dataType() instanceof ArrayType array
        && array.elementType().equals(DataTypes.StringType)) {
      Optional<VectorSource> hashed =
          TermCounts.sourceOf((Function1<Object, Vector>) udf.function());
      hashed.ifPresent(unused -> add(argument));
      return hashed;
    }
    return ASSEMBLER.matcher(function).matches() && argument instanceof CreateNamedStruct struct
        ? Optional.of(assembled((Function1<Row, Vector>) udf.function(), struct))
        : Optional.empty();
  }

  /** Spark guards a function of a primitive against null. A user's own condition can look alike. */
  private static boolean isNullGuard(If guard) {
    return guard.predicate() instanceof IsNull check
        && guard.trueValue() instanceof Literal literal
        && literal.value() == null
        && guard.falseValue() instanceof ScalaUDF call
        && Trees.children(call).stream()
            .anyMatch(
                argument ->
                    argument instanceof KnownNotNull known
                        && withoutCastToDouble(known.child())
                            .semanticEquals(withoutCastToDouble(check.child())));
  }

  private static boolean isWidening(Cast cast) {
    return Field.isArrayOfReals(cast.child().dataType())
        && new Field(0, cast.dataType()).kind == Field.Kind.DOUBLES;
  }

  private VectorSource assembled(Function1<Row, Vector> function, CreateNamedStruct struct) {
    List<VectorSource> parts = new ArrayList<>();
    List<String> names = new ArrayList<>();
    // The struct has a name and then a value for each part.
    List<Expression> fields = Trees.children(struct);
    for (int i = 1; i < fields.size(); i += 2) {
      Expression input = withoutCastToDouble(fields.get(i));
      boolean scalar = Field.isPrimitive(input.dataType());
      Optional<VectorSource> seen = scalar ? Optional.empty() : sourceOf(input);
      if (seen.isEmpty()) {
        add(input);
      }
      parts.add(seen.orElse(scalar ? new VectorSource.Scalar() : new VectorSource.Stored()));
      names.add(input instanceof Attribute attribute ? attribute.name() : input.sql());
    }
    return new VectorSource.Assembled(function, parts, names);
  }

  /** A subclass may look for the function that made a column. */
  Optional<VectorSource> sourceOfColumn(Attribute vector) {
    return Optional.empty();
  }

  void add(Expression input) {
    inputs.add(input);
  }

  /** Returns the column under a cast to double, if {@link Field#number} gives the same value. */
  static Expression withoutCastToDouble(Expression expression) {
    return expression instanceof Cast cast
            && cast.dataType().equals(DataTypes.DoubleType)
            && cast.child() instanceof Attribute column
            && Field.isPrimitive(column.dataType())
        ? column
        : expression;
  }

  private static Pattern lambdaOf(String owner) {
    return Pattern.compile("org.apache.spark." + owner + "\\$\\$Lambda.*");
  }
}
