import type { SpanDetails } from "../../api/timeline";
import { amount } from "../../ui/format";

type Fact = [label: string, text: string];

const SHAPES: Record<string, string | undefined> = { grid_x: "Grid", block_x: "Block" };

/** The three sides of a kernel's grid, or of its block, make one fact. */
export function valueFacts(values: SpanDetails["values"]): Fact[] {
  const byName = new Map(values);
  const sidesOf = (name: string): string[] => ["x", "y", "z"].map((axis) => name.replace(/x$/, axis));
  const joined = Object.keys(SHAPES)
    .filter((name) => byName.has(name))
    .flatMap(sidesOf);
  return values.flatMap(([name, value]): Fact[] => {
    if (!joined.includes(name)) return [[name, amount(value, "")]];
    const label = SHAPES[name];
    return label
      ? [
          [
            label,
            sidesOf(name)
              .map((side) => byName.get(side) ?? 1)
              .join("×"),
          ],
        ]
      : [];
  });
}
