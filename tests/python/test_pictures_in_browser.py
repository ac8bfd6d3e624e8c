"""Pictures as Chromium lays them out, and the interactive tree as a reader uses it."""

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

import weald

# With the browser's own measure of each text, and points along each edge.
FIND_OVERLAPS = """
const svg = document.querySelector("svg");
const boxOf = (element) => element.getBoundingClientRect();
const holds = (a, b) => a.left <= b.left + 0.5 && b.right <= a.right + 0.5 &&
  a.top <= b.top + 0.5 && b.bottom <= a.bottom + 0.5;
const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 &&
  a.top < b.bottom - 1 && b.top < a.bottom - 1;
const page = boxOf(svg);
const faults = [];
const things = [...svg.querySelectorAll(".weald-node, .weald-label, :scope > g > text")]
  .map((element) => ({ element, box: boxOf(element.querySelector("rect") ?? element) }));
things.forEach(({ element, box }, index) => {
  if (!holds(page, box)) faults.push("clipped: " + element.textContent);
  for (const text of element.querySelectorAll("text")) {
    const { left, right, top, bottom } = boxOf(text);
    const ink = { left, right, top: top + 2, bottom: bottom - 2 };
    if (!holds(box, ink)) faults.push("spills: " + text.textContent);
  }
  for (const other of things.slice(0, index)) {
    if (meet(box, other.box)) faults.push("overlaps: " + element.textContent);
  }
});
const labels = svg.querySelectorAll(".weald-label");
svg.querySelectorAll(".weald-edges path").forEach((edge, index) => {
  const span = boxOf(edge);
  const near = things.filter(({ element, box }) => element !== labels[index] && meet(box, span));
  for (let step = 1; near.length && step < 24; ++step) {
    const along = edge.getPointAtLength(edge.getTotalLength() * step / 24);
    const { x, y } = along.matrixTransform(edge.getScreenCTM());
    const dot = { left: x, right: x, top: y, bottom: y };
    for (const { element, box } of near) {
      if (meet(box, dot)) faults.push("crossed: " + element.textContent);
    }
  }
});
return [things.length, faults];
"""


def overlaps(browser, picture):
    count, faults = browser.execute_script(
        "document.body.innerHTML = arguments[0];" + FIND_OVERLAPS, picture.svg
    )
    assert count >= 3
    return faults


def test_nothing_overlaps_on_the_example_tables(browser, data, example):
    browser.get("about:blank")
    for table in sorted(data.glob("*.csv")):
        if table.stem in ("cpu", "diamonds"):
            models = [weald.DecisionTreeRegressor(max_leaf_nodes=60)]
        else:
            models = [weald.C45Classifier(), weald.DecisionTreeClassifier()]
        for model in models:
            model.fit(*example(table.stem))
            assert overlaps(browser, model.plot()) == [], table.stem
        assert overlaps(browser, models[0].plot(max_depth=99, direction="down")) == [], table.stem


@pytest.mark.parametrize("direction", ["down", "right"])
@pytest.mark.parametrize("model", [weald.ID3Classifier(), weald.DecisionTreeClassifier()], ids=repr)
def test_nothing_overlaps_in_any_script(browser, model, direction):
    words = [
        "色泽青绿根蒂蜷缩敲声浊响" * 4,
        "W" * 60,
        "щшжюм" * 9,
        "ЖШЩ" * 9,
        "한국어",
        "ＷＩＤＥ",
        "a\nb",
    ]
    words += ["@%&" * 9, "😀😀😀😀😀😀😀😀", "مرحبا بالعالم", *(f"类别{n}" for n in range(40))]
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(words, 200) for name in words[:4]})
    model.fit(X, pd.Series(random.choice(words[:10], 200), name=words[0]))
    browser.get("about:blank")
    depth = 1 if isinstance(model, weald.ID3Classifier) else 3
    assert overlaps(browser, model.plot(max_depth=depth, direction=direction)) == []


def test_the_check_finds_overlaps(browser, example):
    picture = weald.ID3Classifier().fit(*example("lenses")).plot()
    browser.get("about:blank")
    swollen = type(picture)(picture.svg.replace('font-size="12"', 'font-size="20"'))
    assert "spills: tear-prod-rate" in overlaps(browser, swollen)


class Viewer:
    def __init__(self, browser, model, folder):
        self.browser = browser
        model.plot(folder / "tree.html")
        browser.get((folder / "tree.html").as_uri())

    def settle(self):
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def all(self, selector):
        self.settle()
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        (element,) = self.all(selector)
        return element

    def rule(self):
        return [line.text for line in self.all(".wt-rule")]


def test_fold_pan_zoom_search_and_read(browser, example, tmp_path):
    viewer = Viewer(browser, weald.ID3Classifier().fit(*example("lenses")), tmp_path)
    assert len(viewer.all(".wt-card")) == 15
    viewer.one('[data-node="1"] .wt-toggle').click()
    assert len(viewer.all(".wt-card")) == 3

    viewer.one('[data-node="14"] .wt-card').click()
    assert viewer.rule() == ["IF tear-prod-rate = reduced", "THEN contact-lenses = none"]
    assert "12 rows" in viewer.one(".wt-panel").text

    root, stage = '[data-node="0"] .wt-card', viewer.one(".wt-stage")
    before = viewer.one(root).rect
    ActionChains(browser, duration=0).drag_and_drop_by_offset(stage, 40, 30).perform()
    assert viewer.one(root).rect["x"] == pytest.approx(before["x"] + 40, abs=1)
    ActionChains(browser).scroll_from_origin(ScrollOrigin.from_element(stage), 0, 300).perform()
    assert viewer.one(root).rect["width"] < 0.8 * before["width"]

    viewer.one(".wt-search").send_keys("HARD", Keys.ENTER)
    assert viewer.one(".wt-found").text.startswith("2 of 2")
    assert viewer.rule()[-1] == "THEN contact-lenses = hard"
    assert "hard" in viewer.one(".wt-selected").text
    stage.send_keys(Keys.ARROW_UP)
    assert "spectacle-prescrip" in viewer.one(".wt-selected").text

    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_names_stay_text_in_the_page(browser, tmp_path):
    names = ["</script><b>x</b>", "<!--<script>", "<img src=x>", "' x='", "a & b", "青绿"]
    X = pd.DataFrame({names[0]: names})
    viewer = Viewer(
        browser, weald.ID3Classifier().fit(X, pd.Series(names, name=names[2])), tmp_path
    )
    assert {*names} <= {text.get_property("textContent") for text in viewer.all(".wt-card text")}
    assert viewer.one(".wt-title").text == names[0]
    assert viewer.all("img, [x='\\'']") == []
    assert len(viewer.all("b, script")) == 3  # The legend's title, the data and the viewer.
    assert browser.get_log("browser") == []


def test_a_large_tree_draws_only_what_is_in_view(browser, tmp_path):
    random = np.random.default_rng(0)
    model = weald.DecisionTreeRegressor().fit(random.random((5001, 4)), random.random(5001))
    viewer = Viewer(browser, model, tmp_path)
    viewer.one('[data-do="unfoldAll"]').click()
    viewer.one('[data-do="fit"]').click()
    assert viewer.all(".wt-card") == []
    assert viewer.all(".wt-overview path")

    rule = model.rules()[4321]
    viewer.one(".wt-search").send_keys(f"#{rule.node}")
    assert [line.split(" ", 1)[1] for line in viewer.rule()[:-1]] == list(rule.conditions)
    assert viewer.one(".wt-selected").is_displayed()
    assert len(viewer.all(".wt-card")) < 500
