// Times Weka's J48 on the files that worker.py left in the working directory.
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import java.util.concurrent.Callable;
import weka.classifiers.trees.J48;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Version;

public class TimeJ48 {
  static final Properties settings = new Properties();

  static int setting(String name) {
    return Integer.parseInt(settings.getProperty(name));
  }

  static void report(String figures) {
    System.out.println("figures {" + figures.replace('\'', '"') + "}");
  }

  static Instances read(String name) throws Exception {
    FastVector attributes = new FastVector();
    FastVector classes = new FastVector();
    for (int i = 0; i < setting("columns"); i++) attributes.addElement(new Attribute("x" + i));
    for (int i = 0; i < setting("classes"); i++) classes.addElement("" + i);
    attributes.addElement(new Attribute("y", classes));

    byte[] bytes = Files.readAllBytes(Path.of(name));
    DoubleBuffer cells = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
    int rows = cells.capacity() / attributes.size();
    Instances table = new Instances(name, attributes, rows);
    table.setClassIndex(attributes.size() - 1);
    for (int row = 0; row < rows; row++) {
      double[] values = new double[attributes.size()];
      for (int column = 0; column < values.length; column++) {
        values[column] = cells.get(column * rows + row);
      }
      table.add(new Instance(1, values));
    }
    return table;
  }

  static void measure(String name, Callable<?> call) throws Exception {
    double first = 0, best = Double.MAX_VALUE, spent = 0;
    // The first run pays for compiling, so the budget starts after it unless it was long.
    double budget = Double.parseDouble(settings.getProperty("budget"));
    for (int run = 0; run < setting("runs") && spent < budget && first < 5 * budget; run++) {
      long start = System.nanoTime();
      call.call();
      double seconds = (System.nanoTime() - start) * 1e-9;
      report("'stage': 'fitted'");
      if (run == 0) first = seconds;
      else spent += seconds;
      best = Math.min(best, seconds);
    }
    report("'" + name + "': {'first': " + first + ", 'best': " + best + "}");
  }

  public static void main(String[] arguments) throws Exception {
    settings.load(Files.newBufferedReader(Path.of("settings")));
    Instances train = read("train");
    Instances test = read("test");
    J48 tree = new J48();
    double[] predicted = new double[test.numInstances()];

    report("'version': '" + Version.VERSION + "', 'stage': 'fitting'");
    measure("fit", () -> {
      tree.buildClassifier(train);
      return tree;
    });
    measure("predict", () -> {
      for (int row = 0; row < predicted.length; row++) {
        predicted[row] = tree.classifyInstance(test.instance(row));
      }
      return predicted;
    });
    Files.write(Path.of("predictions"), Arrays.stream(predicted).mapToObj(String::valueOf).toList());
  }
}
