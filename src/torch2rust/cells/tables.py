"""Tables whose columns follow the devices that have records."""

import html
from collections.abc import Iterator, Mapping
from typing import Any

from torch2rust.cells.display import T, as_text, label_html, show_html
from torch2rust.cells.runs import Disagreement, Failure, PerDevice
from torch2rust.course import DEVICE_NAMES

Rows = Mapping[Any, Mapping[Any, object]]

_ABSENT = {
    "missing": T("{}：没有运行结果。", "{}: not run."),
    "stale": T(
        "{}：运行结果比代码旧，不予显示。", "{}: the run is older than the code, and not shown."
    ),
}


def table(caption: T, rows: Rows, *, spec: str = "") -> None:
    """Shows `{row: {column: value}}`. `spec` formats the numbers.

    A column that holds `per_device` values becomes one column for each device with a record. A
    row label `(group, label)` puts the row under a heading.
    """
    if not any(rows.values()):
        raise ValueError("A table needs at least one value.")
    show_html(lambda: _render(caption, rows, spec))


def _render(caption: T, rows: Rows, spec: str) -> str:
    columns = list(_columns(rows))
    head = "".join(
        f'<th scope="col">{label_html(name)} {DEVICE_NAMES.get(device, "")}'.rstrip() + "</th>"
        for name, device in columns
    )
    body, last_group = [], None
    for label, row in rows.items():
        group, label = label if isinstance(label, tuple) else (None, label)
        if group not in (None, last_group):
            span = len(columns) + 1
            body.append(f'<tr class="group"><th colspan="{span}">{label_html(group)}</th></tr>')
        last_group = group
        cells = "".join(_cell(_on(row.get(name), device), spec) for name, device in columns)
        body.append(f'<tr><th scope="row">{label_html(label)}</th>{cells}</tr>')
    note = _absence_note(rows)
    return (
        f'<div class="result-table"><table><caption>{label_html(caption)}</caption>'
        f"<thead><tr><td></td>{head}</tr></thead><tbody>{''.join(body)}</tbody></table>"
        + (f'<p class="device-note">{note}</p>' if note else "")
        + "</div>"
    )


def _columns(rows: Rows) -> Iterator[tuple[object, str]]:
    for name in dict.fromkeys(name for row in rows.values() for name in row):
        values = [value for row in rows.values() if isinstance(value := row.get(name), PerDevice)]
        devices = {"cpu", *(device for value in values for device in value.others)}
        by_device = len(devices) > 1
        yield from [(name, d) for d in DEVICE_NAMES if d in devices] if by_device else [(name, "")]


def _on(value: object, device: str) -> object:
    if not isinstance(value, PerDevice):
        return value if device in ("", "cpu") else None
    return value.cpu if device in ("", "cpu") else value.others.get(device)


def _cell(value: object, spec: str) -> str:
    match value:
        case None:
            return "<td>—</td>"
        case bool():
            return '<td class="yes">✓</td>' if value else '<td class="no">✗</td>'
        case T():
            return f"<td>{label_html(value)}</td>"
        case Failure(message):
            return f'<td class="failure"><samp>{html.escape(message)}</samp></td>'
        case Disagreement(error):
            size = error.measured.error if error.measured else float("nan")
            detail = as_text(size) if size == size else str(error)
            word = T("不符", "disagrees")
            return f'<td class="no">{word} <samp>{html.escape(detail)}</samp></td>'
        case _:
            return f"<td>{html.escape(as_text(value, '' if isinstance(value, int) else spec))}</td>"


def _absence_note(rows: Rows) -> str:
    values = [v for row in rows.values() for v in row.values() if isinstance(v, PerDevice)]
    only_cpu = any(v.absent for v in values) and not any(v.others for v in values)
    notes = [str(T("表中是 CPU 上的结果。", "These results are the CPU's."))] if only_cpu else []
    for state, wording in _ABSENT.items():
        names = [
            n for d, n in DEVICE_NAMES.items() if any(v.absent.get(d) == state for v in values)
        ]
        if names:
            notes.append(str(wording).format(str(T("、", ", ")).join(names)))
    return " ".join(notes)
