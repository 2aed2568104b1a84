package shop;

import java.util.List;

public class Crashes {
    static class OutOfStock extends RuntimeException {
        OutOfStock(String message) { super(message); }
    }

    static class Cart {
        Cart(int[] sizes) { sizes[3] = 1; }
    }

    static int sum(int by) { return List.of(1).stream().mapToInt(item -> item / by).sum(); }
    static void reserve() { throw new OutOfStock("none left\nof item 7"); }
    static int depth(int n) { return even(n) + 1; }
    static int even(int n) { return depth(n) + 1; }

    static void checkout() {
        try { reserve(); } catch (OutOfStock error) { throw new IllegalStateException(error); }
    }

    static void closing() {
        try (AutoCloseable resource = Crashes::checkout) {
            Integer.parseInt("many");
        } catch (Exception error) { throw new IllegalStateException("closing", error); }
    }

    static void report(String name, Runnable crash) {
        try { crash.run(); } catch (Throwable error) {
            System.out.println("=== " + name);
            error.printStackTrace(System.out);
        }
    }

    public static void main(String[] arguments) {
        report("constructor", () -> new Cart(new int[0]));
        report("lambda", () -> sum(0));
        report("cause", Crashes::checkout);
        report("suppressed", Crashes::closing);
        report("overflow", () -> depth(0));
    }
}
