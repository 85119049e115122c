package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * A {@link CellFunction} as a Catalyst expression. It stands where MLlib has a UDF, so the
 * optimiser prunes it and moves filters past it in the same way.
 */
@SuppressWarnings("serial") // Never serialised between versions.
public final class CellExpression extends Expression implements Serializable {
  private final Expression child;
  private final CellFunction function;

  /** Catalyst copies a node by passing its product's elements to this. */
  public CellExpression(Expression child, CellFunction function) {
    this.child = child;
    this.function = function;
  }

  public CellFunction function() {
    return function;
  }

  /** Returns the function, if it is a model's. */
  static Optional<ModelOutput> modelOf(Expression expression) {
    return expression instanceof CellExpression call && call.function instanceof ModelOutput output
        ? Optional.of(output)
        : Optional.empty();
  }

  public Expression child() {
    return child;
  }

  @Override
  public Seq<Expression> children() {
    return Trees.seq(List.of(child));
  }

  @Override
  public Expression withNewChildrenInternal(scala.collection.IndexedSeq<Expression> children) {
    return new CellExpression(Trees.only(children), function);
  }

  /** The same, as Scala 2.13 declares it. */
  public TreeNode<Expression> withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return new CellExpression(Trees.only(children), function);
  }

  @Override
  public DataType dataType() {
    return function.type();
  }

  /** The schema must equal that of Spark's UDF. */
  @Override
  public boolean nullable() {
    return function.type() instanceof VectorUDT;
  }

  @Override
  public @Nullable Object eval(InternalRow row) {
    return function.apply(child.eval(row), child.dataType());
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    ExprCode input = child.genCode(context);
    // Only a vector can be null, and its variable is then the object itself.
    String java =
        "%s %s = (%s) %s.apply(%s ? null : %s, %s); boolean %s = %s;"
            .formatted(
                CodeGenerator.javaType(dataType()),
                result.value(),
                CodeGenerator.boxedType(dataType()),
                context.addReferenceObj("function", function, CellFunction.class.getName()),
                input.isNull(),
                input.value(),
                context.addReferenceObj("type", child.dataType(), DataType.class.getName()),
                result.isNull(),
                nullable() ? result.value() + " == null" : "false");
    return new ExprCode(input.code().$plus(Trees.code(java)), result.isNull(), result.value());
  }

  @Override
  public String prettyName() {
    return function.name();
  }

  @Override
  public String toString() {
    return prettyName() + "(" + child + ")";
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, function).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof CellExpression;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof CellExpression call
        && function.equals(call.function)
        && child.equals(call.child);
  }

  @Override
  public int hashCode() {
    return Objects.hash(child, function.name());
  }
}
