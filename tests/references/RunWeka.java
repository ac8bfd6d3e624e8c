// RunWeka ARFF LEARNER [OPTION]...: prints the version, the tree and the training rows'
// probabilities, which Weka's own command would round to three places.
import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.Version;

public class RunWeka {
  public static void main(String[] arguments) throws Exception {
    Instances table = new Instances(new FileReader(arguments[0]));
    table.setClassIndex(table.numAttributes() - 1);
    String[] options = Arrays.copyOfRange(arguments, 2, arguments.length);
    Classifier tree = Classifier.forName("weka.classifiers.trees." + arguments[1], options);
    tree.buildClassifier(table);

    System.out.println(Version.VERSION + "\n====\n" + tree + "\n====");
    for (int row = 0; row < table.numInstances(); row++) {
      for (double share : tree.distributionForInstance(table.instance(row))) {
        System.out.print(share + " ");
      }
      System.out.println();
    }
  }
}
