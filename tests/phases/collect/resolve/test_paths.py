"""Frames to files."""

import pytest

from shared import input_limits
from tests.support.crashes import at_trace, locate_one, python_trace
from tests.support.git import commit, make_repository

PYTHON = "def total(prices):\n    return prices['sku']\n"
QUOTE = "return prices['sku']"
CSHARP = """namespace Shop.Orders;
public class Cart
{
    public int Total(int id) => prices[id];
    public int Total(string name, int count) => prices[name];
    public int Size { get { return items.Count; } }
    public Cart() { size = sizes[3]; }
}
"""
JAVA = """package com.shop;
public class Cart {
  int total() {
    return prices.get(1);
  }
  enum Size { BIG }
}
"""
SCRIPT = "export function total(cart) {\n  return cart.items.length;\n}\n"
DOTNET = "System.InvalidOperationException: No price."
JVM = "java.lang.IllegalStateException: No price"
NODE = "TypeError: Cannot read properties of undefined (reading 'length')"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = {
        "services/api/shop/__init__.py": "",
        "services/api/shop/cart.py": PYTHON,
        "services/api/shop/requests/models.py": PYTHON,
        "tools/requests/models.py": PYTHON,
        "services/api/function_app.py": PYTHON,
        "bin/report": f"#!/usr/bin/env python\n{PYTHON}\ntotal({{}})\n",
        "src/Orders/Cart.cs": CSHARP,
        "src/Legacy/Cart.cs": CSHARP.replace("Shop.Orders", "Shop.Legacy"),
        "src/Orders/Models.cs": CSHARP.replace("Cart", "Basket"),
        "cart/src/main/java/com/shop/Cart.java": JAVA,
        "cart/src/main/java/com/other/Cart.java": JAVA.replace("com.shop", "com.other"),
        "web/package.json": '\ufeff{"name": "@shop/web"}',
        "web/src/orders/cart.ts": SCRIPT,
        "web/src/my pages/home.js": SCRIPT,
        "server.js": "app.get('/', (req, res) => {\n  res.send(req.user.name);\n});\n",
    }
    return make_repository(tmp_path_factory.mktemp("shop"), files)


def site_of(located):
    return located.site.path, located.failing.region.name, located.site.line


@pytest.mark.parametrize(
    "path",
    [
        "/app/shop/cart.py",
        r"C:\Work\API\Shop\Cart.py",
        "/home/site/wwwroot/./x/../shop/cart.py",
        "/usr/lib/python3.12/site-packages/shop/cart.py",
        "shop/cart.py",
    ],
)
def test_python_paths(shop, path):
    located = locate_one(shop, python_trace((path, 2, "total", QUOTE)))
    assert site_of(located) == ("services/api/shop/cart.py", "total", 2)


@pytest.mark.parametrize("root", ["/home/site/wwwroot", "/tmp/8dc41f2a77b1"])
def test_a_file_at_the_root_of_a_deployment(shop, root):
    located = locate_one(shop, python_trace((f"{root}/function_app.py", 40, "total")))
    assert site_of(located) == ("services/api/function_app.py", "total", None)


@pytest.mark.parametrize(
    ("frame", "line"),
    [
        (r"Total(Int32 id) in D:\a\1\s\src\Orders\Cart.cs:line 4", 4),
        ("Total(Int32 id) in /_/src/Orders/Cart.cs:line 4", 4),
        ("Total(Int32 id) in /build/Cart.cs:line 4", 4),
        ("Total(Int32 id)", 4),
        ("Total(String name, Int32 count)", 5),
        ("get_Size()", 6),
        (".ctor()", 7),
    ],
)
def test_dotnet_with_and_without_symbols(shop, frame, line):
    located = locate_one(shop, at_trace(DOTNET, f"Shop.Orders.Cart.{frame}"))
    assert (located.site.path, located.failing.region.first_line) == ("src/Orders/Cart.cs", line)


def test_a_french_trace(shop):
    trace = f"{DOTNET}\n   à Shop.Legacy.Cart.Total(Int32 id) dans /src/Cart.cs:ligne 4\n"
    assert site_of(locate_one(shop, trace)) == ("src/Legacy/Cart.cs", "Cart.Total", 4)


def test_a_dotnet_type_in_a_file_of_another_name(shop):
    located = locate_one(shop, at_trace(DOTNET, "Shop.Orders.Basket.Total(Int32 id)"))
    assert site_of(located) == ("src/Orders/Models.cs", "Basket.Total", None)


def test_java_goes_by_package(shop):
    located = locate_one(shop, at_trace(JVM, "com.shop.Cart.total(Cart.java:4)"))
    assert site_of(located) == ("cart/src/main/java/com/shop/Cart.java", "Cart.total", 4)


def test_a_method_that_the_compiler_wrote_is_not_reported_as_removed(shop):
    frames = "com.shop.Cart$Size.valueOf(Cart.java:6)", "com.shop.Cart.total(Cart.java:4)"
    assert locate_one(shop, at_trace(JVM, *frames)).changed_since == ""


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("/app/dist/orders/cart.js", None),
        ("/app/build/src/orders/cart.js", None),
        ("/srv/node_modules/@shop/web/lib/orders/cart.js", None),
        ("/app/src/orders/cart.ts", 2),
        ("webpack://web/./src/orders/cart.ts", 2),
    ],
)
def test_compiled_javascript_goes_back_to_its_source(shop, path, line):
    located = locate_one(shop, at_trace(NODE, f"total ({path}:2:9)"))
    assert site_of(located) == ("web/src/orders/cart.ts", "total", line)
    assert located.failing.lines == (2,)
    assert located.frames[0].drifted == (line is None)


def test_a_module_url(shop):
    located = locate_one(shop, at_trace(NODE, "total (file:///app/src/my%20pages/home.js:2:9)"))
    assert located.site.path == "web/src/my pages/home.js"


def test_an_anonymous_handler_in_a_checkout(shop):
    located = locate_one(shop, at_trace(NODE, "/home/dev/checkout/server.js:2:9"))
    assert site_of(located) == ("server.js", "<get />", 2)


def test_a_script_without_a_suffix(shop):
    located = locate_one(shop, python_trace(("/opt/shop/bin/report", 3, "total", QUOTE)))
    assert located.failing.region.text == PYTHON.rstrip()


@pytest.mark.parametrize(
    "trace",
    [
        python_trace(("/venv/lib/python3.12/site-packages/requests/models.py", 2, "total", "x()")),
        python_trace(("/venv/lib/python3.12/site-packages/other/cart.py", 2, "total", QUOTE)),
        python_trace(("/usr/lib/python3.12/cart.py", 2, "total", QUOTE)),
        python_trace(("/usr/share/agent/cart.py", 90, "total", "return sum(lines)")),
        at_trace(NODE, "total (/app/node_modules/basket/src/orders/cart.js:2:9)"),
        at_trace(DOTNET, "Vendor.Orders.Cart.Total(Int32 id) in /_/lib/Orders/Cart.cs:line 4"),
        at_trace(DOTNET, "Vendor.Orders.Cart.Total(Int32 id)"),
        at_trace(JVM, "org.vendor.Cart.total(Cart.java:4)"),
    ],
)
def test_a_library_file_is_not_taken_for_ours_of_the_same_name(shop, trace):
    assert locate_one(shop, trace).reason_code == "no_repository_frame"


def test_one_exact_frame_vouches_for_its_installed_package(tmp_path):
    files = {"lib/shop/cart.py": PYTHON, "lib/shop/web.py": "def get():\n    return total()\n"}
    home = "/venv/lib/python3.12/site-packages/shop"
    failing = (f"{home}/cart.py", 9, "total", "return older['sku']")
    trace = python_trace(failing, (f"{home}/web.py", 2, "get", "return total()"))
    assert locate_one(make_repository(tmp_path, files), trace).site.path == "lib/shop/cart.py"


def test_a_dialect_that_the_grammar_cannot_read(tmp_path):
    code = (
        "/* @flow */\ntype Refs = {[name: string]: string};\nexport default class Git {\n"
        "  url: ?string;\n  static parse(text: string): Promise<?Refs> {\n"
        "    return text.split(' ');\n  }\n}\n"
    )
    folder = make_repository(tmp_path, {"src/util/git.js": code})
    located = locate_one(folder, at_trace(NODE, "Function.parse (/app/lib/util/git.js:40:2)"))
    assert "text.split" in located.failing.region.text


class TestMonorepo:
    TRACE = python_trace(("/app/shop/cart.py", 2, "total", QUOTE))

    @pytest.fixture(scope="class")
    @staticmethod
    def folder(tmp_path_factory):
        files = {"east/shop/cart.py": PYTHON, "west/shop/cart.py": PYTHON}
        files["west/shop/web.py"] = "def get():\n    return total()\n"
        return make_repository(tmp_path_factory.mktemp("monorepo"), files)

    def test_an_ambiguous_path_is_refused_with_the_setting_that_settles_it(self, folder):
        skipped = locate_one(folder, self.TRACE)
        assert skipped.reason_code == "ambiguous_path"
        assert "east/shop/cart.py or west/shop/cart.py" in skipped.reason
        assert '{ "/app" = "east" }' in skipped.reason

    @pytest.mark.parametrize(
        "target",
        [
            {"path_map": {"/app": "west"}},
            {"path_map": {"/": "east", "\\App\\": "./west/"}},
            {"folders": ("./west/",)},
        ],
    )
    def test_settings_settle_it(self, folder, target):
        assert locate_one(folder, self.TRACE, **target).site.path == "west/shop/cart.py"

    def test_the_other_frames_settle_it(self, folder):
        frames = ("/app/shop/cart.py", 2, "total", QUOTE), ("/app/shop/web.py", 2, "get")
        assert locate_one(folder, python_trace(*frames)).site.path == "west/shop/cart.py"

    def test_code_outside_the_folders_is_not_fixed(self, folder):
        trace = python_trace(("/app/shop/web.py", 2, "get"))
        assert locate_one(folder, trace, folders=("east",)).reason_code == "outside_folders"


def test_among_too_many_namesakes_a_likeness_is_not_enough(tmp_path):
    files = {f"s{n:02}/main.py": "def other():\n    pass\n" for n in range(40)}
    files |= {"s00/main.py": "def total():\n    pass\n", "s39/main.py": PYTHON}
    folder, trace = (
        make_repository(tmp_path, files),
        python_trace(("/app/main.py", 2, "total", QUOTE)),
    )
    assert "path_map" in locate_one(folder, trace).reason
    assert locate_one(folder, trace, folders=("s39",)).site.path == "s39/main.py"


@pytest.mark.parametrize(
    ("path", "content", "code", "words"),
    [
        ("tests/cart.py", PYTHON, "not_editable", "test file"),
        ("third_party/cart.py", PYTHON, "not_editable", "vendored"),
        ("api/cart.py", f"{PYTHON}# @generated\n", "not_editable", "generated"),
        ("private/cart.py", PYTHON, "excluded", "`exclude`"),
        ("api/cart.py", PYTHON.encode("utf-16"), "unreadable_file", "UTF-8"),
        ("api/cart.py", PYTHON + "#" * input_limits.SOURCE_FILE_BYTES, "file_too_large", "4 MB"),
        ("api/cart.py", PYTHON.rstrip() + "+a" * 2_000, "minified", "minified"),
        ("api/cart.py", "def other():\n    pass\n", "code_not_found", "fixed already"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_reasons_to_skip(tmp_path, path, content, code, words):
    trace = python_trace((f"/app/{path}", 2, "total", QUOTE))
    skipped = locate_one(make_repository(tmp_path, {path: content}), trace, exclude=("private/",))
    assert skipped.reason_code == code
    assert words in skipped.reason


def test_a_minified_bundle_is_skipped_as_such(shop):
    trace = at_trace(NODE, "t (/app/main.min.js:1:48213)", "n (/app/main.min.js:1:9921)")
    assert locate_one(shop, trace).reason_code == "minified"


def test_a_file_over_one_megabyte(tmp_path):
    padding = f"def pad():\n    return '{'x ' * 500}'\n"
    folder = make_repository(tmp_path, {"shop/cart.py": PYTHON + padding * 1_100})
    assert locate_one(folder, python_trace(("/app/shop/cart.py", 2, "total"))).site.line == 2


def test_the_site_is_the_first_frame_that_may_be_changed(tmp_path):
    files = {"third_party/rates.py": PYTHON, "shop/web.py": "def get():\n    return total()\n"}
    folder = make_repository(tmp_path, files)
    (folder / "shop/link.py").symlink_to("../third_party/rates.py")
    commit(folder, {})
    paths = "/app/shop/link.py", "/app/third_party/rates.py"
    trace = python_trace(*((p, 2, "total") for p in paths), ("/app/shop/web.py", 2, "get"))
    located = locate_one(folder, trace)
    assert located.site.path == "shop/web.py"
    assert [frame.path for frame in located.frames] == [None, *files]
