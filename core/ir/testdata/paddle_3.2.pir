{
    (%0) = "pd_op.data" () {dtype:float32,name:"x",place:Place(undefined:0),shape:[2,3],stop_gradient:[true]} : () -> tensor<2x3xf32>
    (%1) = "pd_op.data" () {dtype:bool,name:"c",place:Place(cpu),shape:[],stop_gradient:[true]} : () -> tensor<b>
    (%2) = "pd_op.while" (cond=%1, inputs=%0) { 
    ^%arg_0 {stop_gradient:true}
        (%3) = "pd_op.if" (%1) {stop_gradient:[true]} -> tensor<2x3xf32> {
            (%4, %5) = "pd_op.tune" (%arg_0, <<NULL VALUE>>) {axes:[],count:3,gain:1e-05} : (tensor<2x3xf32>, <<NULL TYPE>>) -> tensor<2x3xf32>, <<NULL TYPE>>
            () = "cf.yield" (%4) {} : (tensor<2x3xf32>) -> 
        } else {
            (%6) = "pd_op.create_array" () {dtype:Undefined,low:-inf} : () -> pd_op.tensor_array<f32>
            () = "cf.yield" (%0) {} : (tensor<2x3xf32>) -> 
        }
        () = "cf.yield" (%1, %3) {} : (tensor<b>, tensor<2x3xf32>) -> 
    }
    (%7) = "pd_op.fetch" (%2) {col:0,name:"y"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
}
