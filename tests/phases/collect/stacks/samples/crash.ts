interface Order {
  lines?: number[];
}

class Totals {
  static of(order: Order): number {
    return order.lines!.length;
  }
}

Totals.of({});
