# Collatz's steps, as long as n is more than 1.
%n = "data"() {name: "n", shape: [], dtype: int64}
%zero = "full"() {shape: [], value: 0, dtype: int64}
%one = "full"() {shape: [], value: 1, dtype: int64}
%two = "full"() {shape: [], value: 2, dtype: int64}

%more = "greater_than"(%n, %one)
%last, %steps = "while"(%more, %n, %zero) {} {
^%m: tensor<i64>, %taken: tensor<i64>
    %rest = "remainder"(%m, %two)
    %even = "equal"(%rest, %zero)
    %next = "if"(%even) {} {
        %half = "floor_divide"(%m, %two)
        "cf.yield"(%half)
    } else {
        %odd = "scale"(%m) {scale: 3, bias: 1}
        "cf.yield"(%odd)
    }
    %counted = "add"(%taken, %one)
    %again = "greater_than"(%next, %one)
    "cf.yield"(%again, %next, %counted)
}
"fetch"(%steps) {name: "steps", col: 0}
