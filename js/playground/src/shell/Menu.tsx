import { ChevronDown, type LucideIcon } from "lucide-preact";
import { useRef, useState } from "preact/hooks";

export interface MenuItem {
  title: string;
  detail?: string;
  act(): void;
}

interface Props {
  icon: LucideIcon;
  label: string;
  items: MenuItem[];
}

/** A button that drops a list of actions. */
export function Menu({ icon: Icon, label, items }: Props) {
  const [open, setOpen] = useState(false);
  const host = useRef<HTMLDivElement>(null);
  const buttons = () => [...(host.current?.querySelectorAll("button") ?? [])];
  const close = () => {
    setOpen(false);
    buttons()[0]?.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) {
      event.preventDefault();
      const all = buttons();
      all.at((all.indexOf(event.target as HTMLButtonElement) + by) % all.length)?.focus();
    } else if (event.key === "Escape") {
      close();
    }
  };
  const onFocusOut = ({ relatedTarget }: FocusEvent) => {
    if (!host.current?.contains(relatedTarget as Node)) {
      setOpen(false);
    }
  };
  // Safari focuses a button that is clicked only if it has a tabIndex.
  const focusable = { onKeyDown, tabIndex: 0 };
  return (
    <div class="menu" ref={host} onFocusOut={onFocusOut}>
      <button
        type="button"
        class="quiet"
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        {...focusable}
      >
        <Icon size={15} />
        <span class="wide">{label}</span>
        <ChevronDown class="wide" size={13} />
      </button>
      {open && (
        <div class="popup" role="menu">
          {items.map(({ title, detail, act }) => (
            <button
              type="button"
              role="menuitem"
              onClick={() => {
                close();
                act();
              }}
              {...focusable}
            >
              {title}
              {detail && <small>{detail}</small>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
