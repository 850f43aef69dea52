// A tab's tree of splits.
export type Layout<Leaf> =
  { leaf: Leaf } | { direction: string; ratio: number; first: Layout<Leaf>; second: Layout<Leaf> };

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export function leaves<Leaf>(node: Layout<Leaf>): Leaf[] {
  return "leaf" in node ? [node.leaf] : [...leaves(node.first), ...leaves(node.second)];
}

/** Puts what `change` returns in each leaf's place. A leaf for which it returns nothing is removed. */
export function rebuild<A, B>(node: Layout<A>, change: (leaf: A) => Layout<B> | undefined): Layout<B> | undefined {
  if ("leaf" in node) return change(node.leaf);
  const [first, second] = [rebuild(node.first, change), rebuild(node.second, change)];
  return first && second ? { ...node, first, second } : (first ?? second);
}

export interface Placed<Leaf> {
  panes: { leaf: Leaf; rect: Rect }[];
  splits: { id: string; direction: string; ratio: number; rect: Rect }[];
}

export function place<Leaf>(
  node: Layout<Leaf>,
  rect: Rect,
  path = "",
  into: Placed<Leaf> = { panes: [], splits: [] },
): Placed<Leaf> {
  if ("leaf" in node) {
    into.panes.push({ leaf: node.leaf, rect });
    return into;
  }
  const { direction, ratio } = node;
  into.splits.push({ id: `split_${into.splits.length}_${path || "root"}`, direction, ratio, rect });
  const [start, extent] = direction === "right" ? (["x", "width"] as const) : (["y", "height"] as const);
  const share = Math.round(rect[extent] * ratio);
  place(node.first, { ...rect, [extent]: share }, `${path}0`, into);
  return place(
    node.second,
    { ...rect, [start]: rect[start] + share, [extent]: rect[extent] - share },
    `${path}1`,
    into,
  );
}
