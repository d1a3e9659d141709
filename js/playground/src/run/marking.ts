import { useState } from "preact/hooks";

const reveal = (element: Element | null | undefined) => element?.scrollIntoView({ block: "nearest" });

/**
 * Links the items of a list with their boxes on an image. Pointing at either marks both, and a click or a tap
 * keeps the mark and brings the other into view. Both must lie in an element of the class `linked`.
 */
export function useMarking() {
  const [hovered, setHovered] = useState<number>();
  const [chosen, setChosen] = useState<number>();
  const marked = hovered ?? chosen;
  const handlers = (place: number, others: string) => ({
    "aria-current": place === marked,
    onPointerEnter: ({ pointerType }: PointerEvent) => pointerType === "mouse" && setHovered(place),
    onPointerLeave: () => setHovered(undefined),
    onClick: ({ currentTarget }: { currentTarget: Element }) => {
      setChosen(place);
      reveal(currentTarget.closest(".linked")?.querySelectorAll(others)[place]);
    },
  });
  return {
    item: (place: number) => ({ ...handlers(place, ".overlay polygon"), "data-item": true }),
    box: (place: number) => handlers(place, "[data-item]"),
  };
}

export type Marking = ReturnType<typeof useMarking>;
