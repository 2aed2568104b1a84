class Cart {
  constructor(sizes) { this.size = sizes.length; }
  get owner() { return this.user.name; }
  async pay() { await null; return this.card.number; }
  sum() { return [null].map((item) => item.price); }
  parse() { return new Array(-1); }
  checkout() {
    try { this.parse(); } catch (cause) {
      throw Object.assign(new Error("first\nsecond", { cause }), { code: "E_CART" });
    }
  }
  both() {
    const errors = [];
    try { this.parse(); } catch (error) { errors.push(error); }
    try { this.sum(); } catch (error) { errors.push(error); }
    throw new AggregateError(errors, "both");
  }
}

async function report(name, crash) {
  try { await crash(); } catch (error) { console.log(`=== ${name}`); console.log(error); }
}

(async () => {
  const cart = new Cart([]);
  await report("constructor", () => new Cart());
  await report("accessor", () => cart.owner);
  await report("async", () => cart.pay());
  await report("callback", () => cart.sum());
  await report("cause", () => cart.checkout());
  await report("aggregate", () => cart.both());
})();
