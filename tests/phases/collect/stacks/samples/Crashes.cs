using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json;
using System.Threading.Tasks;

namespace Shop;

public interface IPriced { int Price(); }

public class Cart<T> : IPriced
{
    string name;

    public Cart() { }
    public Cart(int[] sizes) { name = sizes[3].ToString(); }
    public int Length => name.Length;
    int IPriced.Price() => name.Length;
    public int Convert<U>(List<U> items, ref int seen) => items[5].GetHashCode();
    public async Task PayAsync() { await Task.Yield(); name.Trim(); }
    public int Sum(int by) => new[] { 1 }.Sum(item => item / by);
    public int Share(int by) { int Part() => 1 / by; return Part(); }
    public IEnumerable<int> Lines() { yield return name.Length; }
    public Task Later() => Task.Run(async () => { await Task.Yield(); name.Trim(); });
    public void Parse() => int.Parse("many");

    public void Checkout()
    {
        try { Parse(); }
        catch (Exception error) { throw new InvalidOperationException("first\nsecond", error); }
    }

    public void Both()
    {
        var errors = new List<Exception>();
        try { Parse(); } catch (Exception error) { errors.Add(error); }
        try { Share(0); } catch (Exception error) { errors.Add(error); }
        throw new AggregateException(errors);
    }
}

public static class Program
{
    public static void Main()
    {
        var cart = new Cart<string>();
        var seen = 0;
        Report("constructor", () => new Cart<string>(new int[0]));
        Report("accessor", () => _ = cart.Length);
        Report("explicit", () => ((IPriced)cart).Price());
        Report("generic", () => cart.Convert(new List<int>(), ref seen));
        Report("async", () => cart.PayAsync().GetAwaiter().GetResult());
        Report("lambda", () => cart.Sum(0));
        Report("local", () => cart.Share(0));
        Report("iterator", () => cart.Lines().ToList());
        Report("async lambda", () => cart.Later().Wait());
        Report("inner", cart.Checkout);
        Report("aggregate", cart.Both);
    }

    static void Report(string name, Action crash)
    {
        try { crash(); }
        catch (Exception error)
        {
            var details = new List<object>();
            Describe(error, "0", details);
            Console.WriteLine(JsonSerializer.Serialize(new { name, text = error.ToString(), details }));
        }
    }

    // The entries that Application Insights stores: by reflection, outermost first, depth first.
    static void Describe(Exception error, string outerId, List<object> details)
    {
        var id = (details.Count + 1).ToString();
        var parsedStack = new StackTrace(error, true).GetFrames().Select((frame, level) => new
        {
            level,
            method = $"{frame.GetMethod().DeclaringType?.FullName}.{frame.GetMethod().Name}",
            assembly = frame.GetMethod().Module.Assembly.FullName,
            fileName = frame.GetFileName(),
            line = frame.GetFileLineNumber(),
        });
        details.Add(new { id, outerId, type = error.GetType().FullName, message = error.Message, parsedStack });
        IEnumerable<Exception> inner = (error as AggregateException)?.InnerExceptions;
        foreach (var cause in inner ?? new[] { error.InnerException }.OfType<Exception>())
            Describe(cause, id, details);
    }
}
