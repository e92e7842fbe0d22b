/* style.c: the report's style sheet. Each state is a class that sets --state. */
#include "proxy/report/page.h"

static const char *const rules[] = {
    ":root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2330;",
    "  --faint: #5f6b7c; --line: #e3e6ec; --track: #eef0f4; }",
    "@media (prefers-color-scheme: dark) { :root { --page: #11151c; --card: #1a202a;",
    "  --ink: #e4e8ef; --faint: #98a3b3; --line: #2c3544; --track: #242c39; } }",
    ".succeeded { --state: #2a9d8f } .rejected { --state: #eda62b } .failed { --state: #d6453d }",
    ".timed_out { --state: #8a5cd6 } .cancelled { --state: #7d8899 }",
    ".interrupted { --state: #d95fa6 } .running { --state: #3f87e5 }",

    "* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact }",
    "body { margin: 0 auto; max-width: 1240px; padding: 28px 24px; background: var(--page);",
    "  color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif }",
    "h1 { margin: 0; font-size: 22px; letter-spacing: -.01em }",
    "h2 { margin: 0 0 10px; font-size: 15px }",
    "p { margin: 4px 0 0 } p, small, th, dt { color: var(--faint) }",
    "small, h2 small { font-size: 12px; font-weight: 400 }",
    "code { font: 12px/1.5 ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace }",
    "td > code { display: block; white-space: pre-wrap; tab-size: 4; max-height: 9em;",
    "  overflow-y: auto }",
    "section, dl > div { background: var(--card); border: 1px solid var(--line);",
    "  border-radius: 10px; padding: 16px 18px }",
    "section { margin-top: 14px; overflow-x: auto }",
    ".pair { display: grid; column-gap: 14px; align-items: stretch;",
    "  grid-template-columns: repeat(auto-fit, minmax(min(500px, 100%), 1fr)) }",

    "dl { display: grid; gap: 14px; margin: 18px 0 0;",
    "  grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)) }",
    "dl > div { padding: 12px 18px } dt { font-size: 12px }",
    "dd { margin: 0; font-size: 24px; font-weight: 600; letter-spacing: -.01em }",

    "table { width: 100%; border-collapse: collapse }",
    "th { font-size: 12px; font-weight: 500; text-align: left; white-space: nowrap }",
    "th, td { padding: 6px 14px 6px 0; vertical-align: baseline }",
    "th:last-child, td:last-child { padding-right: 0 }",
    "td { border-top: 1px solid var(--line); overflow-wrap: anywhere }",
    "td > small { display: block } td.name { min-width: 7.5em; max-width: 16em }",
    "td.wide { width: 100%; min-width: 14em } td.same { border-top-color: transparent }",
    ".number { text-align: right; font-variant-numeric: tabular-nums }",
    ".number, .state, .whole { white-space: nowrap }",
    ".state::before { content: ''; display: inline-block; width: 9px; height: 9px;",
    "  margin-right: 6px; border-radius: 3px; background: var(--state) }",
    ".share { display: block; width: 80px; height: 8px; border-radius: 4px; overflow: hidden;",
    "  background: var(--track) }",
    ".share i { display: block; height: 100%; min-width: 2px; background: var(--state) }",

    ".legend { display: flex; flex-wrap: wrap; gap: 2px 18px; font-size: 13px }",
    ".chart { position: relative; display: flex; gap: 2px; height: 170px;",
    "  margin: 20px 0 24px 52px; font-size: 11px; color: var(--faint) }",
    ".level { position: absolute; left: 0; right: 0; border-top: 1px solid var(--line) }",
    ".level span { position: absolute; right: 100%; top: -8px; padding-right: 8px }",
    ".bar { position: relative; flex: 1; display: flex; flex-direction: column-reverse;",
    "  align-items: center; min-width: 0 }",
    ".bar i { flex: none; width: 100%; max-width: 56px; min-height: 2px;",
    "  background: var(--state) }",
    ".bar:hover { background: var(--track) }",
    ".bar span { position: absolute; top: 100%; padding-top: 6px; white-space: nowrap }",
    "@media (max-width: 640px) { .chart { gap: 0 } .bar .minor, .share { display: none } }",

    ".run { display: grid; gap: 14px; align-items: center; min-width: 860px; padding: 6px 0;",
    "  grid-template-columns: 230px 110px 150px 64px 56px 64px 1fr }",
    "div.run { font-size: 12px; font-weight: 500; color: var(--faint) }",
    "summary.run { border-top: 1px solid var(--line); cursor: pointer; list-style: none }",
    "summary.run:hover { background: var(--page) }",
    ".run > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }",
    ".run code::before { content: '\\25B8  '; color: var(--faint) }",
    "[open] .run code::before { content: '\\25BE  ' }",
    "details > table, details > p { width: calc(100% - 16px); margin: 0 0 14px 16px }",
    ".strip { position: relative; height: 16px; border-radius: 3px; background: var(--track) }",
    ".strip div { position: absolute; inset: 0 3px 0 0 }",
    ".strip i { position: absolute; height: 100%; min-width: 3px; background: var(--state) }",
    ".strip i:not(.succeeded) { z-index: 1 }",
};

void page_put_style(struct page *page)
{
    page_put(page, "<style>\n");
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        page_put(page, "%s\n", rules[i]);
    page_put(page, "</style>\n");
}
