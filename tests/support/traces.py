"""One bug in each runtime, with the parts that vary from event to event as arguments."""

from tests.support.exports import functions_details


def dotnet(function="Total", message="No price for 17.", line=42, root="/src"):
    return f"""\
System.InvalidOperationException: Checkout failed
 ---> System.Collections.Generic.KeyNotFoundException: {message}
   at System.Collections.Generic.Dictionary`2.get_Item(TKey key)
   at Shop.Cart.{function}(String sku) in {root}/Shop/Cart.cs:line {line}
   at Shop.Cart.PayAsync() in {root}/Shop/Cart.cs:line 88
   --- End of inner exception stack trace ---
   at Shop.Checkout.Run() in {root}/Shop/Checkout.cs:line 12
"""


def python_frames(function="total", line=42, root="/app"):
    return f"""\
  File "{root}/shop/api.py", line 12, in checkout
    return cart.pay()
  File "{root}/shop/cart.py", line {line}, in {function}
    return prices[sku]
           ~~~~~~^^^^^
"""


def python(function="total", message="'sku-17'", line=42, root="/app"):
    frames = python_frames(function, line, root)
    return f"Traceback (most recent call last):\n{frames}KeyError: {message}\n"


def java(function="total", message="No price for 17", line=42, root=""):
    return f"""\
java.lang.IllegalStateException: Checkout failed
\tat shop.Checkout.run(Checkout.java:12)
\tat java.base/java.lang.Thread.run(Thread.java:840)
Caused by: java.util.NoSuchElementException: {message}
\tat java.base/java.util.Optional.get(Optional.java:143)
\tat shop.Cart.{function}(Cart.java:{line})
\t... 2 more
"""


def node(function="total", message="No price for 17", line=42, root="/app"):
    return f"""\
TypeError: {message}
    at Cart.{function} ({root}/shop/cart.js:{line}:19)
    at async checkout ({root}/shop/api.js:12:5)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
"""


def python_on_functions(function="total", message="'sku-17'"):
    return functions_details(f"KeyError: {message}", python_frames(function))


def node_on_functions(function="total", message="No price for 17"):
    return functions_details(message, node(function, message))


def java_on_functions(function="total", message="No price for 17"):
    return functions_details(f"NoSuchElementException: {message}", java(function, message))


def dotnet_on_functions(function="total", message="No price for 17."):
    text = dotnet(function, message)
    return functions_details(text.rstrip(), text.splitlines()[-1])


def dotnet_parsed(function="Total", message="No price for 17."):
    def frames(*methods):
        assembly = "Shop, Version=1.4.0.0, Culture=neutral, PublicKeyToken=null"
        return [
            {"level": level, "method": method, "assembly": assembly, "line": 0}
            for level, method in enumerate(methods)
        ]

    outer = {"id": "55", "outerId": "0", "type": "System.InvalidOperationException"}
    inner = {"id": "77", "outerId": "55", "type": "System.Collections.Generic.KeyNotFoundException"}
    thrown = frames(
        "System.ThrowHelper.ThrowKeyNotFoundException",
        f"Shop.Cart.{function}",
        "System.Runtime.CompilerServices.TaskAwaiter.ThrowForNonSuccess",
        "Shop.Cart+<PayAsync>d__7.MoveNext",
    )
    return [
        {**outer, "message": "Checkout failed", "parsedStack": frames("Shop.Checkout.Run")},
        {**inner, "message": message, "parsedStack": thrown},
    ]


def python_parsed(function="total", message="'sku-17'"):
    """OpenCensus gives the throw site, which comes first, the highest level."""
    stack = [
        {"level": 1, "method": function, "fileName": "/app/shop/cart.py", "line": 42},
        {"level": 0, "method": "checkout", "fileName": "/app/shop/api.py", "line": 12},
    ]
    return [{"outerId": "0", "type": "KeyError", "message": message, "parsedStack": stack}]


def node_parsed(function="total", message="No price for 17"):
    stack = [
        {"method": f"Cart.{function}", "fileName": "/app/shop/cart.js", "line": 42},
        {"method": "async checkout", "fileName": "/app/shop/api.js", "line": 12},
    ]
    for level, frame in enumerate(stack):
        raw = f"at {frame['method']} ({frame['fileName']}:{frame['line']}:5)"
        frame.update(level=level, assembly=raw)
    return [{"outerId": "0", "type": "TypeError", "message": message, "parsedStack": stack}]


TEXTS = (dotnet, python, java, node)
EMITTERS = {
    dotnet: (dotnet_parsed, dotnet_on_functions),
    python: (python_parsed, python_on_functions),
    java: (java_on_functions,),
    node: (node_parsed, node_on_functions),
}
"""For each text, the other forms in which Application Insights stores the same exception."""
