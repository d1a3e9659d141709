%go = "data"() {name:"go",shape:[],dtype:bool}
%zero = "full"() {shape:[],value:0}
%n = "while"(%go, %zero) {
^%i: tensor<f32>
	%next = "increment"(%i) {value:1}
	"cf.yield"(%go, %next)
}
%out = "fetch"(%n) {name:"n",col:0}
