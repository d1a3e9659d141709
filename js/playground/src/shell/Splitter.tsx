const keyStep = 24;

interface Props {
  /** Where it is, in pixels from the left of the page. */
  at: number;
  onMove(to: number): void;
}

/** The edge between the panes and the graph, which can be dragged. */
export function Splitter({ at, onMove }: Props) {
  return (
    <hr
      class="splitter"
      aria-label="Width of the side pane"
      aria-orientation="vertical"
      aria-valuenow={at}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) =>
        currentTarget.hasPointerCapture(pointerId) && onMove(clientX)
      }
      onKeyDown={({ key }) => onMove(at + ({ ArrowLeft: -keyStep, ArrowRight: keyStep }[key] ?? 0))}
    />
  );
}
