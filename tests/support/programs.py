"""One small program in each language, with every kind of declaration."""

_PYTHON = '''"""A shop."""
import os
# Third party
from rich import print
LIMIT = 1  # one
try:
    import fast
except ImportError:
    fast = None


class Cart(Base):
    # --- Parts ---
    size: int = 2

    def __init__(self):
        self.items = []

    @property
    def empty(self):
        return not self.items

    @retry(times=3)
    async def load(self, name="café") -> int:
        def parse(text):
            return int(text)

        return parse(os.environ[name])


if __name__ == "__main__":
    print(Cart())
'''

_CSHARP = """using System;
#if DEBUG
using System.Diagnostics;
#endif
Console.WriteLine(Twice(2));
int Twice(int x) => 2 * x;
namespace Shop;
public record Item(int Id);
[Serializable]
class Cart : Base
{
    #region Parts
    [Key] public int Size { get { return low; } }
    int low = 1, high;
    #endregion
    Cart(int size) : base(size) { }
    ~Cart() { }
    public static Cart operator +(Cart a, Cart b) => a;
    int this[int index] => index;
    [HttpGet]
    public int Load(string name)
    {
        int Parse() => int.Parse(name);
        try {
            return Parse();
        } catch (FormatException) { return 0; }
    }
    public int Load(int id) => id;
}
"""

_JAVA = """package shop;

import java.util.List;

/** A shop. */
@Service
public class Shop {
  static { start(); }
  int low = 1, high;
  Shop() { }
  @Override
  public Runnable load(int id) throws Exception {
    return new Runnable() {
      public void run() {
        try (var file = open(id)) { file.read(); }
      }
    };
  }
  enum Size {
    BIG { void grow() { } },
    SMALL
  }
  record Item(int id) { }
}
"""

_JAVASCRIPT = """'use strict';
const fs = require('fs');
const { join } = require('path').posix;
export const twice = async (x) => 2 * x;
const LIMIT = 3;
Cart.prototype.add = function (item) { return item; };
module.exports = {
  open() {},
  close: function () {},
};
exports.find = function () {};
app.get('/users/:id', auth, async (req, res) => {
  try { res.send(`user ${req.id}`); } catch {}
});
const wrapped = guard(async (req) => {
  return req;
});
(function () {
  function inner() {}
})();
export default class Shop extends Base {
  constructor() { super(); }
  get size() { return 1; }
  click = () => {};
  #hide() {}
}
"""

_TYPESCRIPT = """import { Get } from 'web';
@Controller()
export class Shop<T> {
  @Input() name = 'shop';
  @Get(':id')
  @Cached()
  async find(id: string): Promise<T> {
    return this.items[id];
  }
}
export interface Item {
  id: string;
}
export type Id = string;
namespace Prices {
  export function price(item: Item) { return 1; }
}
export enum Size { Big }
"""

PROGRAMS = {
    "shop.py": _PYTHON.encode(),
    "Shop.cs": _CSHARP.encode(),
    "Shop.java": _JAVA.encode(),
    "shop.js": _JAVASCRIPT.encode(),
    "shop.ts": _TYPESCRIPT.encode(),
}
