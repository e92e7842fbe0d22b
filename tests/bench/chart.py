"""A bar chart in SVG: one group of bars for each workload."""
from html import escape

COLOURS = {"readgate": "#1f6fb2", "HAProxy": "#9aa4ad", "ProxySQL": "#d08c3c"}
WIDTH, LABEL_WIDTH, LONGEST_BAR, BAR_HEIGHT, GAP = 760, 250, 450, 15, 14


def text(x, y, words, anchor="start", weight="normal"):
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">'
            f"{escape(words)}</text>")


def box(x, y, width, height, colour):
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def bar_chart(title, groups):
    """`groups` maps a workload to its values by contender."""
    scale = LONGEST_BAR / max(max(values.values()) for values in groups.values())
    names = [name for name in COLOURS if name in next(iter(groups.values()))]
    parts, y = [text(12, 24, title, weight="bold")], 66
    for column, name in enumerate(names):
        x = LABEL_WIDTH + 110 * column
        parts += [box(x, 40, 12, 12, COLOURS[name]), text(x + 17, 51, name)]
    for workload, values in groups.items():
        parts.append(text(LABEL_WIDTH - 10, y + len(names) * BAR_HEIGHT / 2 + 4, workload, "end"))
        for name in names:
            width = scale * values[name]
            parts += [box(LABEL_WIDTH, y, width, BAR_HEIGHT - 2, COLOURS[name]),
                      text(LABEL_WIDTH + width + 5, y + 11, f"{values[name]:.2f}")]
            y += BAR_HEIGHT
        y += GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}"'
        ' font-family="sans-serif" font-size="13">', box(0, 0, WIDTH, y, "white"), *parts,
        "</svg>\n"])
