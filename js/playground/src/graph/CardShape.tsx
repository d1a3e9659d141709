import { formatTime } from "../program/format.ts";
import { hueOf, type Paint, timeOf } from "./paint.ts";
import { type Card, metrics, rowsWidth } from "./scene.ts";

interface Props {
  card: Card;
  paint: Paint;
  /** The time of the slowest op. */
  slowest: number;
  selected?: number;
}

const { padding, titleHeight, rowHeight, toggleWidth } = metrics;
const radius = 7;
const [leastHeat, mostHeat] = [0.04, 0.8];

function headPath({ width, height }: Card): string {
  const corner = (dx: number, dy: number) => `a${radius} ${radius} 0 0 1 ${dx * radius} ${dy * radius}`;
  const top = `M0 ${radius}${corner(1, -1)}H${width - radius}${corner(1, 1)}`;
  return height > titleHeight
    ? `${top}V${titleHeight}H0Z`
    : `${top}V${height - radius}${corner(-1, 1)}H${radius}${corner(-1, -1)}Z`;
}

function Rows({ card, paint, selected }: Omit<Props, "slowest">) {
  // An open region is as wide as its ops, which would part each name from its text.
  const width = card.open ? rowsWidth(card.rows) + 2 * padding : card.width;
  return card.rows.map(({ op, name, text }, i) => {
    const mark = paint.marked?.ops.has(op) && op !== card.op ? paint.marked.kind : "";
    const chosen = op === selected && op !== card.op ? "selected" : "";
    return (
      <g class={`row ${mark} ${chosen}`} data-op={op} transform={`translate(0 ${titleHeight + 3 + i * rowHeight})`}>
        <rect x={3} width={width - 6} height={rowHeight} rx={4} />
        <text class="name" x={padding} y={12}>
          {name}
        </text>
        <text x={width - padding} y={12} text-anchor="end">
          {text}
        </text>
      </g>
    );
  });
}

function Toggle({ card }: Pick<Props, "card">) {
  return (
    <g class="toggle" data-toggle={card.op} transform={`translate(${toggleWidth / 2 + 6} ${titleHeight / 2})`}>
      <rect x={-11} y={-11} width={22} height={22} rx={5} />
      <path d={card.open ? "M-4 2l4 -4l4 4" : "M-4 -2l4 4l4 -4"} />
    </g>
  );
}

/** An op in the graph. */
export function CardShape({ card, paint, slowest, selected }: Props) {
  const ms = timeOf(card, paint);
  const share = Math.min((ms ?? 0) / slowest, 1);
  const heat = paint.times && { fillOpacity: leastHeat + (mostHeat - leastHeat) * Math.sqrt(share) };
  const chosen = selected !== undefined && (card.op === selected || card.absorbed.includes(selected));
  const indent = card.open === undefined ? padding : padding + toggleWidth;
  const centred = card.open === undefined && card.rows.length === 0;
  return (
    <g
      class={`card ${hueOf(card, paint)} ${chosen ? "selected" : ""}`}
      data-op={card.op}
      transform={`translate(${card.x} ${card.y})`}
    >
      <rect class="body" width={card.width} height={card.height} rx={radius} />
      <path class="head" d={headPath(card)} style={heat} />
      <text class="title" x={centred ? card.width / 2 : indent} y={18} text-anchor={centred ? "middle" : "start"}>
        {card.title}
        {card.note && <tspan class="note">{` ${card.note}`}</tspan>}
      </text>
      <Rows card={card} paint={paint} selected={selected} />
      {card.frames.map(({ title, ...rect }) => (
        <g class="frame">
          <rect {...rect} rx={5} />
          <text x={rect.x + 8} y={rect.y + 15}>
            {title}
          </text>
        </g>
      ))}
      {card.open !== undefined && <Toggle card={card} />}
      {ms !== undefined && (
        <text class="time" x={card.width / 2 + 26} y={-6}>
          {formatTime(ms)}
        </text>
      )}
    </g>
  );
}
